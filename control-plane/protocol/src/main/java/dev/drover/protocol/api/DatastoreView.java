package dev.drover.protocol.api;

import java.util.List;

/**
 * A directory that hosts share. Two of one name mean that some host has the wrong directory, or has not mounted it.
 *
 * @param id what its directory is marked with
 */
public record DatastoreView(String name, String id, List<String> hosts) {}

package dev.drover.agent.disk;

import java.nio.file.Path;

/**
 * A shared datastore, as the operator declared it.
 *
 * @param unsafeMigration the operator vouches that it is coherent between hosts, though libvirt cannot tell
 */
public record Share(String name, Path path, boolean unsafeMigration) {}

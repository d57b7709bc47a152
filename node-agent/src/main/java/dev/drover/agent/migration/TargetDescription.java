package dev.drover.agent.migration;

/**
 * What a target tells the source that it lets in.
 *
 * @param domain the name that the guest is to have there
 * @param xml the domain as the target would describe it to boot it
 * @param session its libvirtd is an ordinary user's
 */
public record TargetDescription(String domain, String xml, boolean session) {}

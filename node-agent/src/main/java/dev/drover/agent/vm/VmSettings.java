package dev.drover.agent.vm;

/**
 * How this host runs VMs.
 *
 * @param libvirt {@code auto}, {@code private}, {@code off} or a URI
 * @param accelerator {@code auto}, {@code kvm} or {@code tcg}
 */
public record VmSettings(String libvirt, String accelerator) {}

package dev.drover.protocol;

/** The words in which a host says what it can do for VMs, and a VM what it needs. Each reads well after "lacks". */
public final class Abilities {
    /** Volumes, CDs, firewalls and all else that the agent of 0.1.0 would pass over in silence. */
    public static final String DEVICES = "an agent newer than 0.1.0";

    public static final String UEFI = "UEFI firmware (the package ovmf)";
    public static final String SECURE_BOOT = "firmware with Secure Boot's keys (the package ovmf)";
    public static final String TPM = "a TPM emulator (the package swtpm-tools, and libvirt 9)";
    public static final String NETWORKS = "an agent that runs as root, with nftables, iproute2 and dnsmasq";

    private Abilities() {}

    public static String machine(String type) {
        return "the machine type " + type;
    }

    public static String cpu(String model) {
        return "the CPU model " + model;
    }

    public static String uplink(String name) {
        return "the interface " + name;
    }

    public static String datastore(String name) {
        return "the datastore " + name;
    }
}

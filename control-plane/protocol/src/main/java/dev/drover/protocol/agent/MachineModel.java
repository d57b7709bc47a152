package dev.drover.protocol.agent;

/** The machine type and the CPU model that a guest was booted with. */
public record MachineModel(String machine, String cpu) {}

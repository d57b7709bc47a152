package dev.drover.protocol.agent;

/**
 * What a migration takes along. A VM's local volumes always go.
 *
 * @param operation the migration's number, with which the copy is marked
 * @param own so do the VM's own disks, firmware variables, TPM state and log
 * @param live the guest runs meanwhile
 */
public record DiskMove(long operation, boolean own, boolean live) {}

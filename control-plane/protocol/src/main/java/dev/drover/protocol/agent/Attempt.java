package dev.drover.protocol.agent;

import dev.drover.protocol.Workload;

/**
 * One placement of a job or a VM on this host.
 *
 * @param number rises with each placement of the workload
 * @param slot the N of {@code host/N}
 * @param claim rises with each claim on the host. A slot is claimed again only once its last claim is over, so the
 *     highest claim that an agent has seen for a slot is the tombstone of all the earlier ones
 */
public record Attempt(Workload workload, int number, int slot, long claim) {}

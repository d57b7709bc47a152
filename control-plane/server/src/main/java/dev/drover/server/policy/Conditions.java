package dev.drover.server.policy;

import dev.drover.protocol.Resources;

/**
 * What a host's latest sample and its ledger say of one slot's surroundings. Loads are one-minute averages.
 *
 * @param share what the slot holds, or stands for
 * @param ownerShare the part of the owner's load that is dealt to this slot
 * @param slotsLoad that of all the host's slots together
 */
public record Conditions(
        String host,
        Resources capacity,
        Resources share,
        double load,
        long memoryBytes,
        double ownerShare,
        double slotsLoad,
        OwnerActivity owner) {

    /** For a policy that looks at nothing, and for trying one out. */
    public static final Conditions QUIET =
            new Conditions("host", Resources.NONE, Resources.NONE, 0, 0, 0, 0, OwnerActivity.NONE);

    public Conditions holding(Resources claimed) {
        return new Conditions(host, capacity, claimed, load, memoryBytes, ownerShare, slotsLoad, owner);
    }
}

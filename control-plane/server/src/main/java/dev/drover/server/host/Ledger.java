package dev.drover.server.host;

import dev.drover.protocol.Resources;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Ticket;
import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;

/** The shares of a host that are set aside, by slot number. */
public record Ledger(long lastClaim, SortedMap<Integer, Grant> grants) {
    static final Ledger EMPTY = new Ledger(0, new TreeMap<>());

    /** Bounds a ledger's size, however small the requests. */
    private static final int MOST_SLOTS = 4096;

    public Ledger {
        grants = Collections.unmodifiableSortedMap(grants);
    }

    public Resources allocated() {
        return grants.values().stream().map(grant -> grant.shape().needs()).reduce(Resources.NONE, Resources::plus);
    }

    public int lowestFreeSlot() {
        int slot = 1;
        for (int taken : grants.keySet()) {
            if (taken != slot) {
                break;
            }
            slot++;
        }
        return slot;
    }

    boolean isFull() {
        return grants.size() >= MOST_SLOTS;
    }

    boolean holds(Ticket ticket) {
        return grants.values().stream().anyMatch(grant -> grant.ticket().equals(ticket));
    }

    boolean holds(int slot, long claim) {
        Grant grant = grants.get(slot);
        return grant != null && grant.claim() == claim;
    }

    Ledger with(Grant grant) {
        SortedMap<Integer, Grant> next = new TreeMap<>(grants);
        next.put(grant.slot(), grant);
        return new Ledger(grant.claim(), next);
    }

    Ledger without(int slot) {
        SortedMap<Integer, Grant> next = new TreeMap<>(grants);
        next.remove(slot);
        return new Ledger(lastClaim, next);
    }
}

package dev.drover.agent.sanlock;

import dev.drover.protocol.api.lockspace.DiskHost;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What one host's successful scans say of the others. A slot's age runs from the end of the scan that first showed it as it is, to
 * the start of the latest read, so neither slow reads nor failed ones make anybody dead.
 */
record Scans(HostPlace place, SortedMap<Integer, Observed> sightings, long latestBegan) {
    /** @param moved it has changed since the first scan */
    record Observed(Leader slot, long since, boolean moved) {}

    static Scans first(HostPlace place, Map<Integer, Leader> slots, long began, long ended) {
        SortedMap<Integer, Observed> sightings = new TreeMap<>();
        slots.forEach((id, slot) -> sightings.put(id, new Observed(slot, ended, false)));
        return new Scans(place, sightings, began);
    }

    /** @param slots those that have ever been joined, by host id */
    Scans after(Map<Integer, Leader> slots, long began, long ended) {
        SortedMap<Integer, Observed> next = new TreeMap<>();
        slots.forEach((id, slot) -> next.put(id, sighting(id, slot, ended)));
        return new Scans(place, next, began);
    }

    List<DiskHost> hosts() {
        return sightings.entrySet().stream()
                .map(seen -> host(seen.getKey(), seen.getValue(), latestBegan))
                .toList();
    }

    /** The host as a newer read of its slot alone shows it. */
    DiskHost host(int hostId, Leader slot, long began) {
        return host(hostId, sighting(hostId, slot, began), began);
    }

    private Observed sighting(int hostId, Leader slot, long now) {
        Observed before = sightings.get(hostId);
        return before != null && before.slot().owner().equals(slot.owner())
                ? new Observed(slot, before.since(), before.moved())
                : new Observed(slot, now, true);
    }

    private DiskHost host(int hostId, Observed seen, long now) {
        return new DiskHost(
                hostId, seen.slot().printableName(), seen.slot().owner().generation(), state(hostId, seen, now));
    }

    private String state(int hostId, Observed seen, long now) {
        Leader slot = seen.slot();
        long age = now - seen.since();
        if (slot.faultAsSlot(place.lockspace()).isPresent()) {
            return "unknown";
        }
        if (slot.owner().free()) {
            return "free";
        }
        if (hostId == place.hostId()) {
            return "live";
        }
        if (age <= place.failureOf(slot).toNanos()) {
            return seen.moved() ? "live" : "unknown";
        }
        return age <= place.deathOf(slot).toNanos() ? "fail" : "dead";
    }
}

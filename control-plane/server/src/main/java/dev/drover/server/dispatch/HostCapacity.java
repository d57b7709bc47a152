package dev.drover.server.dispatch;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.drover.protocol.Resources;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a host has left, as of one revision of its ledger.
 *
 * @param terms rises when its policy changes, or its owner comes or goes
 * @param policyRevision that of the policies when it last consulted them
 * @param setAside what it is not given for now, having failed to launch it
 * @param setAsideFor the users whose jobs it is not given for now
 */
public record HostCapacity(
        String host,
        long revision,
        Availability availability,
        long terms,
        long policyRevision,
        List<Workload.Kind> setAside,
        HostAttributes attributes,
        List<Occupant> occupants,
        Resources free,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> setAsideFor) {
    public HostCapacity {
        setAsideFor = requireNonNullElse(setAsideFor, List.of());
    }

    public HostCapacity(
            String host,
            long revision,
            Availability availability,
            long terms,
            long policyRevision,
            List<Workload.Kind> setAside,
            HostAttributes attributes,
            List<Occupant> occupants,
            Resources free) {
        this(host, revision, availability, terms, policyRevision, setAside, attributes, occupants, free, List.of());
    }

    public enum Availability {
        OPEN,
        /** Its owner is using it. */
        OWNED,
        ASLEEP,
        WAKING,
        /** It is not up, is draining, or has no slot to spare. */
        CLOSED
    }

    public boolean open() {
        return availability == Availability.OPEN;
    }

    /** The scheduler and the host both ask this, so a proposal is refused only for what the scheduler had not heard. */
    public boolean takes(PlacementRequest shape) {
        return open() && hasRoomFor(shape);
    }

    public PlacementRequest shareOf(PlacementRequest shape, int tasks) {
        return shape.on(attributes.capacity(), tasks);
    }

    /** Says of which types its GPUs are to be, or the ledger could not tell how many of each type are left. */
    public PlacementRequest withGpuTypes(PlacementRequest shape) {
        Resources asked = attributes.charge(shape);
        if (asked.gpus() == 0) {
            return shape;
        }
        long untyped = asked.gpus()
                - asked.typedGpus().values().stream().mapToLong(Long::longValue).sum();
        Map<String, Long> chosen = new TreeMap<>();
        // The most plentiful first, which leaves the rarer for the jobs that name them.
        for (Map.Entry<String, Long> type : free.minus(asked).typedGpus().entrySet().stream()
                .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                .toList()) {
            long count = Math.min(untyped, type.getValue());
            if (count > 0) {
                chosen.put(type.getKey(), count);
                untyped -= count;
            }
        }
        return chosen.isEmpty() ? shape : shape.with(new PlacementRequest.Share(shape.tasksHere(), asked.plus(chosen)));
    }

    public boolean hasRoomFor(PlacementRequest shape) {
        return free.covers(attributes.charge(shape)) && misfit(shape) == null;
    }

    /** What the disks on its local datastore may grow to. */
    public long localDiskBytes() {
        VmSupport.Storage storage = attributes.vms().storage();
        Map<String, Long> made = storage == null ? Map.of() : storage.localDiskBytes();
        return made.values().stream().mapToLong(Long::longValue).sum()
                + occupants.stream()
                        .filter(occupant ->
                                !made.containsKey(occupant.ticket().workload().id()))
                        .map(occupant -> occupant.shape().wants())
                        .filter(wants -> wants.datastore() == null)
                        .mapToLong(wants -> requireNonNullElse(wants.diskBytes(), 0L))
                        .sum();
    }

    public @Nullable Misfit misfit(PlacementRequest shape) {
        return Misfit.of(this, shape);
    }

    public HostCapacity with(List<Occupant> more) {
        return holding(
                Stream.concat(occupants.stream(), more.stream()).toList(),
                more.stream()
                        .map(occupant -> attributes.charge(occupant.shape()))
                        .reduce(free, Resources::minus));
    }

    public HostCapacity without(Predicate<Occupant> leaving) {
        return holding(occupants.stream().filter(leaving.negate()).toList(), free.plus(taken(leaving)));
    }

    /** What the occupants that pass the test have. */
    public Resources taken(Predicate<Occupant> test) {
        return occupants.stream()
                .filter(test)
                .map(occupant -> attributes.charge(occupant.shape()))
                .reduce(Resources.NONE, Resources::plus);
    }

    private HostCapacity holding(List<Occupant> next, Resources left) {
        return new HostCapacity(
                host, revision, availability, terms, policyRevision, setAside, attributes, next, left, setAsideFor);
    }
}

package dev.drover.server.scheduler;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.account.AccountSpec;
import dev.drover.protocol.api.reservation.ReservationSpec;
import dev.drover.server.dispatch.Evacuate;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.Reservation;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The reservations, each with its time that is in force or comes next, and the work that they keep off a host. */
final class ReservedTimes {
    /** From this long before maintenance, VMs are moved off its hosts and none is put on them. */
    private static final long EVACUATION_MILLIS = Duration.ofMinutes(30).toMillis();

    private static final int MOST_NAMED = 100;

    private final Map<String, Window> byName = new TreeMap<>();
    private final Map<String, List<Window>> byHost = new HashMap<>();
    private final List<Window> everywhere = new ArrayList<>();
    private final Function<Payer, List<AccountSpec>> lineages;
    private SchedulingRules rules = SchedulingRules.UNTOUCHED;
    private long now;
    private long changesAtMillis = Long.MAX_VALUE;

    private record Window(Reservation reservation, long fromMillis, long untilMillis) {
        ReservationSpec spec() {
            return reservation.spec();
        }
    }

    ReservedTimes(Function<Payer, List<AccountSpec>> lineages) {
        this.lineages = lineages;
    }

    void follow(SchedulingRules next, long nowMillis) {
        rules = next;
        now = nowMillis;
        byName.clear();
        byHost.clear();
        everywhere.clear();
        rules.reservations()
                .forEach((name, reservation) -> reservation
                        .spec()
                        .startAsOf(Instant.ofEpochMilli(now))
                        .ifPresent(start -> {
                            Window window = new Window(
                                    reservation,
                                    start.toEpochMilli(),
                                    reservation.spec().endOf(start).toEpochMilli());
                            byName.put(name, window);
                            reservation
                                    .hosts()
                                    .forEach(host -> byHost.computeIfAbsent(host, first -> new ArrayList<>())
                                            .add(window));
                            if (reservation.spec().allHosts()) {
                                everywhere.add(window);
                            }
                        }));
        changesAtMillis = byName.values().stream()
                .mapToLong(window -> window.fromMillis() > now ? window.fromMillis() : window.untilMillis())
                .min()
                .orElse(Long.MAX_VALUE);
    }

    /** Returns whether one has begun or ended since the last time. */
    boolean advance(long nowMillis) {
        now = nowMillis;
        if (now < changesAtMillis) {
            return false;
        }
        follow(rules, now);
        return true;
    }

    /** For people: what holds this work back on every host alike. */
    Optional<String> obstacle(PlacementRequest shape) {
        String name = shape.wants().reservation();
        Window own = name == null ? null : byName.get(name);
        if (name != null && own == null) {
            return Optional.of("its reservation " + name + " is over or has been deleted");
        } else if (own != null && own.fromMillis() > now) {
            return Optional.of("its reservation " + name + " begins at " + Instant.ofEpochMilli(own.fromMillis()));
        }
        for (Window window : everywhere) {
            if (keepsOut(window, shape, endOf(shape))) {
                return Optional.of("every host " + words(window, shape));
            }
        }
        return Optional.empty();
    }

    boolean allows(HostCapacity host, PlacementRequest shape) {
        return isOnOwnHosts(host, shape) && inTheWay(host, shape) == null;
    }

    boolean allowsOnceEmpty(HostCapacity host, PlacementRequest shape) {
        return allows(byHost.containsKey(host.host()) ? host.without(occupant -> true) : host, shape);
    }

    /** To follow "a host that". */
    @Nullable
    String whyNot(HostCapacity host, PlacementRequest shape) {
        Window window = everywhere.stream()
                .filter(all -> keepsOut(all, shape, endOf(shape)))
                .findFirst()
                .orElse(inTheWay(host, shape));
        return !isOnOwnHosts(host, shape)
                ? "is not in the reservation " + shape.wants().reservation()
                : window == null ? null : words(window, shape);
    }

    private boolean isOnOwnHosts(HostCapacity host, PlacementRequest shape) {
        String name = shape.wants().reservation();
        Window own = name == null ? null : byName.get(name);
        return name == null
                || (own != null
                        && (own.spec().allHosts()
                                || byHost.getOrDefault(host.host(), List.of()).contains(own)));
    }

    private @Nullable Window inTheWay(HostCapacity host, PlacementRequest shape) {
        List<Window> here = byHost.get(host.host());
        if (here == null) {
            return null;
        }
        long end = endOf(shape);
        for (Window window : here) {
            if (window.spec().cpus() == null
                    ? keepsOut(window, shape, end)
                    : window.fromMillis() < end && wouldTakeFrom(window, here, host, shape)) {
                return window;
            }
        }
        return null;
    }

    private long endOf(PlacementRequest shape) {
        return Occupant.endIfStartedAt(now, shape);
    }

    /** Of one that has whole hosts. A VM has no end, but can be moved. */
    private boolean keepsOut(Window window, PlacementRequest shape, long endMillis) {
        return window.fromMillis()
                        < (shape.kind() == Workload.Kind.VM && window.spec().maintenance()
                                ? now + EVACUATION_MILLIS
                                : endMillis)
                && !mayUse(window, shape);
    }

    private boolean mayUse(Window window, PlacementRequest shape) {
        return window.spec().name().equals(shape.wants().reservation())
                || (!window.spec().maintenance()
                        && window.reservation().isFor(shape.owner(), lineages.apply(shape.payer())));
    }

    /** Of one that has some of a host's CPUs. */
    private boolean wouldTakeFrom(Window window, List<Window> here, HostCapacity host, PlacementRequest shape) {
        List<Window> together = here.stream()
                .filter(other -> other.equals(window)
                        || (other.spec().cpus() != null
                                && other.spec().overlaps(window.spec(), Instant.ofEpochMilli(now))))
                .toList();
        List<PlacementRequest> staying = new ArrayList<>();
        host.occupants().stream()
                .filter(occupant -> window.fromMillis() <= now || occupant.endMillis() > window.fromMillis())
                .forEach(occupant -> staying.add(occupant.shape()));
        Resources before = spokenFor(together, host, staying);
        staying.add(shape);
        Resources after = spokenFor(together, host, staying);
        Resources capacity = host.attributes().capacity();
        return after.cpus().millis()
                        > Math.max(before.cpus().millis(), capacity.cpus().millis())
                || after.memoryBytes() > Math.max(before.memoryBytes(), capacity.memoryBytes());
    }

    /** All that the work has, and what the reservations keep that their own work does not have yet. */
    private Resources spokenFor(List<Window> windows, HostCapacity host, List<PlacementRequest> work) {
        Resources total = Resources.NONE;
        Map<String, Resources> used = new HashMap<>();
        for (PlacementRequest shape : work) {
            Resources charge = host.attributes().charge(shape);
            total = total.plus(charge);
            windows.stream()
                    .filter(window -> mayUse(window, shape))
                    .max(Comparator.comparing(
                            window -> window.spec().name().equals(shape.wants().reservation())))
                    .ifPresent(window -> used.merge(window.spec().name(), charge, Resources::plus));
        }
        for (Window window : windows) {
            Resources unused = window.reservation()
                    .keeps(host.host(), host.attributes().capacity())
                    .minus(used.getOrDefault(window.spec().name(), Resources.NONE));
            total = total.plus(
                    new Resources(new Cpus(Math.max(0, unused.cpus().millis())), Math.max(0, unused.memoryBytes()), 0));
        }
        return total;
    }

    private String words(Window window, PlacementRequest shape) {
        String what = (window.spec().cpus() != null ? "has CPUs kept" : "is kept") + " for the "
                + (window.spec().maintenance() ? "maintenance " : "reservation ")
                + window.spec().name();
        if (window.fromMillis() <= now) {
            return what + " until " + Instant.ofEpochMilli(window.untilMillis());
        }
        return what + " from " + Instant.ofEpochMilli(window.fromMillis())
                + (shape.kind() == Workload.Kind.VM
                        ? ""
                        : shape.walltimeSeconds() == null
                                ? ", and with no walltime it might run into that"
                                : ", which its walltime runs into");
    }

    /** With maintenance of every host there is nowhere to go. */
    List<Mail> evacuations(HostCapacities capacities) {
        List<Mail> mail = new ArrayList<>();
        byName.values().stream()
                .filter(window -> window.spec().maintenance() && window.fromMillis() < now + EVACUATION_MILLIS)
                .forEach(window -> window.reservation()
                        .hosts()
                        .forEach(host -> capacities.of(host).stream()
                                .flatMap(capacity -> capacity.occupants().stream())
                                .filter(occupant ->
                                        occupant.isVm() && occupant.claim() > 0 && !mayUse(window, occupant.shape()))
                                .forEach(vm -> mail.add(new Mail(
                                        Address.of(vm.ticket().workload()),
                                        new Evacuate(
                                                new Grant(host, vm.slot(), vm.claim(), vm.ticket(), vm.shape()),
                                                host + " has the maintenance "
                                                        + window.spec().name()))))));
        return mail;
    }

    /** For each, the other work that may still be on its hosts when it begins, and leaves it short. */
    Map<String, List<Workload>> conflicts(HostCapacities capacities) {
        Map<String, List<Workload>> found = new TreeMap<>();
        byName.forEach((name, window) -> found.put(
                name,
                (window.spec().allHosts()
                                ? capacities.all().stream()
                                : window.reservation().hosts().stream().flatMap(host -> capacities.of(host).stream()))
                        .flatMap(host -> {
                            Predicate<Occupant> stays = occupant ->
                                    (window.fromMillis() <= now || occupant.endMillis() > window.fromMillis())
                                            && !mayUse(window, occupant.shape());
                            Resources capacity = host.attributes().capacity();
                            return capacity.minus(host.taken(stays))
                                            .covers(window.reservation().keeps(host.host(), capacity))
                                    ? Stream.empty()
                                    : host.occupants().stream().filter(stays);
                        })
                        .map(occupant -> occupant.ticket().workload())
                        .distinct()
                        .limit(MOST_NAMED)
                        .toList()));
        return found;
    }
}

package dev.drover.server.lockspace;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LeaseName;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A lockspace's leases, by name. One that could not be prepared stays a while, so that whoever asked can read why.
 *
 * @param refused the offsets at which a format has failed, or a lease was deleted. Something unknown may be there, so they are not chosen again
 */
public record Leases(NavigableMap<String, Lease> byName, List<Long> refused) {
    static final Leases NONE = new Leases(new TreeMap<>(), List.of());

    /** They are all in the lockspace's one state. */
    private static final int MOST = 4096;

    /** Operators may take it too. */
    public record Lease(
            LeaseArea area,
            boolean adopt,
            Preparation preparation,
            @Nullable List<String> users) {
        public List<String> allowed() {
            return requireNonNullElse(users, List.of());
        }
    }

    public Leases {
        byName = Collections.unmodifiableNavigableMap(byName);
    }

    Decision add(Lockspace in, LockspaceCommand.AddLease add, Instant now) {
        Lease known = byName.get(add.name());
        if (known != null && known.preparation().stage() != Preparation.Stage.GONE) {
            return add.area() == null || add.area().equals(known.area())
                    ? Decision.NOTHING
                    : Decision.refuse(
                            Refusal.Code.ALREADY_EXISTS,
                            "The lease " + new LeaseName(in.name(), add.name()) + " already exists, at " + known.area()
                                    + ".",
                            "Choose another name.");
        }
        Set<LeaseArea> taken = byName.values().stream()
                .filter(lease -> lease.preparation().stage() != Preparation.Stage.GONE)
                .map(Lease::area)
                .collect(Collectors.toCollection(HashSet::new));
        LeaseArea own = in.spec().area();
        taken.add(own);
        long size = in.format().geometry().areaBytes();
        LeaseArea area = requireNonNullElse(
                add.area(),
                Stream.iterate(own, before -> new LeaseArea(before.path(), before.offsetBytes() + size))
                        .filter(next -> !taken.contains(next) && !refused.contains(next.offsetBytes()))
                        .findFirst()
                        .orElseThrow());
        if (taken.contains(area) || area.offsetBytes() % size != 0) {
            return Decision.refuse(
                    Refusal.Code.INVALID_VALUE,
                    "The area at " + area + " is taken, or is not at a multiple of " + Sizes.format(size) + ".",
                    "Give another place, or none.");
        } else if (taken.size() > MOST) {
            return Decision.refuse(
                    Refusal.Code.OVER_LIMIT,
                    "The lockspace " + in.name() + " already has " + MOST + " leases.",
                    "Use another lockspace.");
        }
        return Decision.record(new LockspaceEvent.LeaseRequested(
                add.name(),
                new Lease(area, add.adopt(), Preparation.of(in.lastRequest() + 1, add.host(), now), add.users()),
                now));
    }

    Decision setUsers(String name, List<String> users, Instant now) {
        return ready(name)
                .filter(lease -> !lease.allowed().equals(users))
                .map(lease -> Decision.record(new LockspaceEvent.LeaseUsersSet(name, users, now)))
                .orElse(Decision.NOTHING);
    }

    Decision delete(String name, Instant now) {
        return ready(name).isPresent() ? Decision.record(new LockspaceEvent.LeaseDeleted(name, now)) : Decision.NOTHING;
    }

    Leases withUsers(String name, List<String> users, Instant now) {
        Lease lease = requireNonNull(byName.get(name));
        return with(name, new Lease(lease.area(), lease.adopt(), lease.preparation(), users), now);
    }

    /** Its area is left as it is, and is not chosen again. */
    Leases without(String name) {
        NavigableMap<String, Lease> rest = new TreeMap<>(byName);
        return new Leases(rest, refusedWith(requireNonNull(rest.remove(name))));
    }

    private List<Long> refusedWith(Lease lease) {
        return Stream.concat(Stream.of(lease.area().offsetBytes()), refused.stream())
                .distinct()
                .limit(MOST)
                .toList();
    }

    /** Ends each preparation that passes the test, with the failure that the function gives, if any. */
    Decision end(Predicate<Preparation> test, Function<Preparation, @Nullable String> failure, Instant now) {
        List<Event> events = new ArrayList<>();
        byName.forEach((name, lease) -> {
            if (test.test(lease.preparation())) {
                String why = failure.apply(lease.preparation());
                events.add(
                        why == null
                                ? new LockspaceEvent.LeaseCreated(name, now)
                                : new LockspaceEvent.LeaseFailed(name, why, now));
            }
        });
        return Decision.record(events.toArray(Event[]::new));
    }

    public Optional<Lease> ready(String name) {
        return Optional.ofNullable(byName.get(name))
                .filter(lease -> lease.preparation().isReady());
    }

    public Stream<String> names() {
        return byName.keySet().stream().filter(name -> ready(name).isPresent());
    }

    Leases with(String name, Lease lease, Instant now) {
        NavigableMap<String, Lease> next = new TreeMap<>(byName);
        next.values()
                .removeIf(old -> old.preparation().failure() != null
                        && now.isAfter(old.preparation().deadline().plus(Preparation.PATIENCE)));
        next.put(name, lease);
        return new Leases(next, refused);
    }

    Leases ended(String name, @Nullable String failure, Instant now) {
        Lease lease = requireNonNull(byName.get(name));
        List<Long> avoided = failure == null || lease.adopt() ? refused : refusedWith(lease);
        return new Leases(byName, avoided)
                .with(
                        name,
                        new Lease(
                                lease.area(), lease.adopt(), lease.preparation().ended(failure), lease.users()),
                        now);
    }
}

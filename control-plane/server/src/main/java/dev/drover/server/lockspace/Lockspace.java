package dev.drover.server.lockspace;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.api.lockspace.DiskHost;
import dev.drover.protocol.api.lockspace.Geometry;
import dev.drover.protocol.api.lockspace.LockspaceSpec;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Deadlines;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A lockspace. It has the last word on where its leases are, and on which host has which id. */
@RecordBuilder
public record Lockspace(
        LockspaceSpec spec,
        Preparation preparation,
        long lastRequest,
        @Nullable Format found,
        boolean softwareFence,
        NavigableMap<String, Integer> hostIds,
        Leases leases)
        implements State {
    /**
     * What is on the disk.
     *
     * @param foreignIds those that were in use when it was adopted. A host gets one only by asking for it
     */
    public record Format(Geometry geometry, int ioTimeoutSeconds, List<Integer> foreignIds) {}

    public Lockspace {
        hostIds = Collections.unmodifiableNavigableMap(hostIds);
    }

    @Override
    public Decision atAlarm(Instant now) {
        return preparation.isOverdue(now)
                ? Decision.record(new LockspaceEvent.Failed(preparation.silence(), now))
                : leases.end(lease -> lease.isOverdue(now), Preparation::silence, now);
    }

    Decision onceReady(Supplier<Decision> rule) {
        return preparation.isReady()
                ? rule.get()
                : Decision.refuse(
                        Refusal.Code.NOT_FOUND,
                        "There is no lockspace '" + name() + "'.",
                        "See drover lockspace list.");
    }

    /** Work that names a lease has its area, so one name must never come to mean another. */
    Decision delete(Instant now) {
        return leases.byName().values().stream()
                        .allMatch(lease -> lease.preparation().failure() != null)
                ? Decision.record(new LockspaceEvent.Deleted(now))
                : Decision.refuse(
                        Refusal.Code.IN_USE,
                        "The lockspace " + name() + " has leases, which jobs and VMs may name.",
                        "Delete those first.");
    }

    Decision create(LockspaceCommand.Create create, Instant now) {
        if (preparation.failure() != null) {
            return Decision.record(new LockspaceEvent.RequestedAgain(
                    create.spec(), Preparation.of(lastRequest + 1, create.host(), now), now));
        }
        return create.spec().equals(spec)
                ? Decision.NOTHING
                : Decision.refuse(
                        Refusal.Code.ALREADY_EXISTS,
                        "The lockspace " + name() + " already exists, at " + spec.area() + ".",
                        "Choose another name.");
    }

    Decision prepared(LockspaceCommand.Prepared answer, Instant now) {
        LockspaceNews.Prepared news = answer.news();
        if (!preparation.isAnsweredBy(answer)) {
            return leases.end(lease -> lease.isAnsweredBy(answer), lease -> news.failure(), now);
        }
        return Decision.record(
                news.failure() != null
                        ? new LockspaceEvent.Failed(news.failure(), now)
                        : new LockspaceEvent.Created(
                                new Format(
                                        requireNonNull(news.geometry()),
                                        requireNonNullElse(spec.ioTimeoutSeconds(), news.ioTimeoutSeconds()),
                                        news.takenHostIds()),
                                now));
    }

    /** An id is for good: a host that is gone may come back, and write its slot. */
    Decision enrol(String host, @Nullable Integer asked, Instant now) {
        Integer own = hostIds.get(host);
        if (own != null) {
            return asked == null || asked.equals(own)
                    ? Decision.NOTHING
                    : Decision.refuse(
                            Refusal.Code.ALREADY_EXISTS,
                            host + " already has the id " + own + " in " + name() + ".",
                            "Give that, or none.");
        }
        int most = format().geometry().mostHosts();
        Set<Integer> taken = new HashSet<>(hostIds.values());
        if (asked != null) {
            return asked > most || taken.contains(asked)
                    ? Decision.refuse(
                            Refusal.Code.INVALID_VALUE,
                            "In " + name() + " the id " + asked + " is another host's, or is above " + most + ".",
                            "See drover lockspace show " + name() + ".")
                    : Decision.record(new LockspaceEvent.Enrolled(host, asked, now));
        }
        taken.addAll(format().foreignIds());
        return IntStream.rangeClosed(1, most)
                .filter(id -> !taken.contains(id))
                .mapToObj(id -> Decision.record(new LockspaceEvent.Enrolled(host, id, now)))
                .findFirst()
                .orElseGet(() -> Decision.refuse(
                        Refusal.Code.IN_USE,
                        "All " + most + " host ids of " + name() + " are given out.",
                        "Use a lockspace with a larger area."));
    }

    Decision scanned(List<DiskHost> dead) {
        Map<Integer, Long> generations = new HashMap<>();
        dead.forEach(slot -> generations.put(slot.hostId(), slot.generation()));
        return Decision.send(hostIds.entrySet().stream()
                .filter(member -> generations.containsKey(member.getValue()))
                .map(member -> new Mail(
                        Address.membership(member.getKey(), name()),
                        new MembershipCommand.SeenDead(
                                requireNonNull(generations.get(member.getValue())), softwareFence)))
                .toArray(Mail[]::new));
    }

    @Override
    public List<PendingMessage> pending() {
        if (preparation.isUnderWay()) {
            return List.of(PendingMessage.untilDone(LinkCommand.order(
                    preparation.host(), new LockspaceOrder.Prepare(name(), preparation.request(), spec))));
        }
        List<PendingMessage> pending = new ArrayList<>();
        leases.byName().forEach((name, lease) -> {
            Preparation own = lease.preparation();
            if (own.isUnderWay()) {
                pending.add(PendingMessage.untilDone(LinkCommand.order(
                        own.host(),
                        new LockspaceOrder.PrepareLease(
                                name(), own.request(), name, lease.area(), format().geometry(), lease.adopt()))));
            }
        });
        return pending;
    }

    @Override
    public @Nullable Instant alarm() {
        return Deadlines.earliest(Stream.concat(
                        Stream.of(preparation),
                        leases.byName().values().stream().map(Leases.Lease::preparation))
                .filter(Preparation::isUnderWay)
                .map(Preparation::deadline)
                .toArray(Instant[]::new));
    }

    public String name() {
        return spec.name();
    }

    public Format format() {
        return requireNonNull(found);
    }

    /** For a host that has been enrolled. */
    public MembershipCommand.Join join(String host) {
        return new MembershipCommand.Join(
                host,
                name(),
                new HostLockspace.Terms(
                        spec.area(), requireNonNull(hostIds.get(host)), format().ioTimeoutSeconds(), spec.watchdog()));
    }

    @Override
    public Lockspace evolve(Event event) {
        return ((LockspaceEvent.Change) event).evolve(this);
    }

    Lockspace prepared(@Nullable Format format, @Nullable String failure) {
        return LockspaceBuilder.builder(this)
                .preparation(preparation.ended(failure))
                .found(format)
                .build();
    }

    Lockspace with(long request, Leases next) {
        return LockspaceBuilder.builder(this).lastRequest(request).leases(next).build();
    }

    @Override
    public Summary summary() {
        return new Summary(
                "lockspace",
                name(),
                name(),
                preparation.stage().name().toLowerCase(Locale.ROOT),
                null,
                preparation.failure());
    }
}

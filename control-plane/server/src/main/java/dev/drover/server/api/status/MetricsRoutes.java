package dev.drover.server.api.status;

import dev.drover.persistence.Database;
import dev.drover.persistence.catalog.DamagedActors;
import dev.drover.persistence.catalog.Lag;
import dev.drover.persistence.notice.ChannelStatus;
import dev.drover.protocol.api.host.HostState;
import dev.drover.protocol.api.host.HostView;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.lockspace.MembershipState;
import dev.drover.server.api.host.HostRoutes;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.lockspace.MemberRoutes;
import dev.drover.server.api.read.Futures;
import dev.drover.server.api.read.Telemetry;
import dev.drover.server.api.scheduler.SchedulerRoutes;
import dev.drover.server.host.Host;
import dev.drover.server.lockspace.HostLockspace;
import dev.drover.server.lockspace.ReceivedScan;
import dev.drover.server.metrics.Gauges;
import dev.drover.server.metrics.Meters;
import dev.drover.server.scheduler.actor.SchedulerMessage;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code /metrics}. A part that does not answer is said to be down, and hides none of the others. */
public final class MetricsRoutes implements Resource {
    private static final long PATIENCE_SECONDS = 5;

    private final Meters meters;
    private final Database database;
    private final SchedulerRoutes scheduler;
    private final HostRoutes hosts;
    private final MemberRoutes members;
    private final Telemetry telemetry;

    public MetricsRoutes(
            Meters meters,
            Database database,
            SchedulerRoutes scheduler,
            HostRoutes hosts,
            MemberRoutes members,
            Telemetry telemetry) {
        this.meters = meters;
        this.database = database;
        this.scheduler = scheduler;
        this.hosts = hosts;
        this.members = members;
        this.telemetry = telemetry;
    }

    @Override
    public List<Route> routes() {
        return List.of(Route.of("metrics", "GET /metrics", Access.VIEWER)
                .summary("This server's metrics, as Prometheus text")
                .evenIfUnconfirmed()
                .gives(200, Body.TEXT)
                .to(call -> scrape()));
    }

    CompletableFuture<String> scrape() {
        return Futures.all(Stream.of(
                        part("database", Lag.measure(database), MetricsRoutes::lag),
                        part("journal", new DamagedActors(database).read(0), MetricsRoutes::damage),
                        part("notices", ChannelStatus.read(database), MetricsRoutes::notices),
                        part("scheduler", scheduler.count(), MetricsRoutes::queues),
                        part("hosts", hosts.all(), MetricsRoutes::hosts),
                        part("work", hosts.known(), MetricsRoutes::workInDoubt),
                        part("leases", memberships(), MetricsRoutes::leases)))
                .thenApply(parts -> {
                    Gauges gauges = new Gauges();
                    parts.forEach(part -> part.accept(gauges));
                    return gauges.text() + meters.text();
                });
    }

    private static <T> CompletableFuture<Consumer<Gauges>> part(
            String name, CompletableFuture<T> reading, BiConsumer<Gauges, T> report) {
        return reading.orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS).handle((read, failure) -> gauges -> {
            gauges.set("part.up", "Whether this part answered the scrape", failure == null ? 1 : 0, "part", name);
            if (failure == null) {
                report.accept(gauges, read);
            }
        });
    }

    private static void lag(Gauges gauges, Lag lag) {
        gauges.set("catalog.lag.events", "Events that the catalog has yet to take in", (double) lag.events());
        gauges.set("catalog.lag.seconds", "The age of the oldest of those", lag.seconds());
    }

    private static void damage(Gauges gauges, DamagedActors.Some damaged) {
        gauges.set("actors.damaged", "Jobs, VMs and other records that were set aside as damaged", (double)
                damaged.count());
    }

    private static void notices(Gauges gauges, List<ChannelStatus> channels) {
        for (ChannelStatus status : channels) {
            String[] labels = {"channel", status.channel()};
            gauges.set(
                    "notices.up",
                    "Whether the last try reached the mail server or the webhook",
                    status.downSince() == null ? 1 : 0,
                    labels);
            gauges.set("notices.waiting", "Notices that have yet to be sent", (double) status.waiting(), labels);
            gauges.set("notices.oldest.seconds", "The age of the oldest of those", status.oldestSeconds(), labels);
            gauges.set(
                    "notices.sent",
                    "Notices that were sent since the channel was set up",
                    (double) status.sent(),
                    labels);
            gauges.set(
                    "notices.dropped",
                    "Notices that were refused, grew too old or found no room",
                    (double) status.dropped(),
                    labels);
        }
    }

    private static void queues(Gauges gauges, SchedulerMessage.Counted counted) {
        gauges.set(
                "scheduler.paused",
                "Whether the scheduler is paused",
                counted.view().paused() ? 1 : 0);
        gauges.set("vms.waiting", "VMs that wait for a host", counted.view().waitingVms());
        Map<String, Integer> waiting = counted.totals().waiting();
        Map<String, Integer> running = counted.totals().running();
        Stream.of(waiting.keySet(), running.keySet(), Set.of(JobSpec.DEFAULT_QUEUE))
                .flatMap(Set::stream)
                .distinct()
                .filter(queue -> !queue.isEmpty())
                .forEach(queue -> {
                    gauges.set(
                            "queue.depth",
                            "Jobs that wait for a host; an array counts as 256 at most",
                            waiting.getOrDefault(queue, 0),
                            "queue",
                            queue);
                    gauges.set(
                            "queue.running", "Jobs that have a slot", running.getOrDefault(queue, 0), "queue", queue);
                });
    }

    private static void hosts(Gauges gauges, List<HostView> all) {
        for (HostState state : HostState.values()) {
            gauges.set(
                    "hosts",
                    "Hosts by state",
                    (double) all.stream().filter(host -> host.state() == state).count(),
                    "state",
                    state.toString());
        }
        List<HostView> up =
                all.stream().filter(host -> host.state() == HostState.UP).toList();
        gauges.set(
                "cpus.capacity",
                "CPUs of the hosts that are up",
                up.stream().mapToLong(host -> host.capacity().cpus().millis()).sum() / 1000.0);
        gauges.set(
                "cpus.allocated",
                "Of those, the CPUs that work has",
                up.stream().mapToLong(host -> host.allocated().cpus().millis()).sum() / 1000.0);
        for (HostView host : up) {
            if (host.linkRttMillis() != null) {
                gauges.set(
                        "link.rtt.seconds",
                        "The round trip of a host's last heartbeat",
                        host.linkRttMillis() / 1000,
                        "host",
                        host.name());
            }
        }
    }

    private static void workInDoubt(Gauges gauges, List<Host> all) {
        gauges.set(
                "work.in.doubt",
                "Jobs and VMs that wait until their down host is back or is known to be off",
                all.stream().mapToInt(host -> host.workInDoubt().size()).sum());
    }

    private record Renewal(HostLockspace member, @Nullable ReceivedScan received) {}

    private CompletableFuture<List<Renewal>> memberships() {
        return members.of(null, null)
                .thenCompose(all -> telemetry
                        .scans(all.stream().map(HostLockspace::host))
                        .thenApply(scans -> all.stream()
                                .map(member -> new Renewal(
                                        member,
                                        scans.getOrDefault(member.host(), Map.of())
                                                .get(member.lockspace())))
                                .toList()));
    }

    private static void leases(Gauges gauges, List<Renewal> renewals) {
        for (MembershipState state : MembershipState.values()) {
            gauges.set(
                    "lockspace.members",
                    "Hosts' memberships of lockspaces, by state",
                    (double) renewals.stream()
                            .filter(renewal -> renewal.member().memberStatus().state() == state)
                            .count(),
                    "state",
                    state.toString());
        }
        for (Renewal renewal : renewals) {
            ReceivedScan received = renewal.received();
            if (received != null && renewal.member().memberStatus().state() == MembershipState.JOINED) {
                long millis = received.renewalAgeMillis(Instant.now());
                gauges.set(
                        "lease.renewal.age.seconds",
                        "Since the last renewal that a host has told of",
                        millis / 1000.0,
                        "host",
                        renewal.member().host(),
                        "lockspace",
                        renewal.member().lockspace());
            }
        }
    }
}

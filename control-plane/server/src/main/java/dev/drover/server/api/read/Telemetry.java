package dev.drover.server.api.read;

import dev.drover.server.agentlink.LinkMessage;
import dev.drover.server.entity.Address;
import dev.drover.server.host.Host;
import dev.drover.server.host.HostTelemetry;
import dev.drover.server.host.Staleness;
import dev.drover.server.lockspace.ReceivedScan;
import dev.drover.server.runtime.EntityRouter;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads what the hosts' links have in memory. A link that is slow to answer is done without. */
public final class Telemetry {
    private static final Duration PATIENCE = Duration.ofSeconds(1);
    private static final long NO_CLAIM = 0;

    private final EntityRouter entities;

    public Telemetry(EntityRouter entities) {
        this.entities = entities;
    }

    /** With the recent samples of one claim. */
    public CompletableFuture<LinkMessage.TelemetryReply> of(String host, long claim) {
        return entities.<LinkMessage.TelemetryReply>ask(
                        Address.link(host), replyTo -> new LinkMessage.ReadTelemetry(claim, replyTo), PATIENCE)
                .exceptionally(
                        failure -> new LinkMessage.TelemetryReply(HostTelemetry.UNKNOWN, List.of(), false, null));
    }

    /** What the reader of a placed workload should know of its host. */
    public static @Nullable String warning(LinkMessage.TelemetryReply heard, String host, boolean started) {
        return heard.silent() ? Staleness.silent(host) : started ? null : heard.leaseWait();
    }

    /** By host, and then by lockspace. */
    public CompletableFuture<Map<String, Map<String, ReceivedScan>>> scans(Stream<String> hosts) {
        Map<String, Map<String, ReceivedScan>> scans = new ConcurrentHashMap<>();
        return CompletableFuture.allOf(hosts.distinct()
                        .map(host -> entities.<LinkMessage.Scans>ask(
                                        Address.link(host), LinkMessage.ReadScans::new, PATIENCE)
                                .thenAccept(answer -> scans.put(host, answer.byLockspace())))
                        .toArray(CompletableFuture<?>[]::new))
                .handle((all, failure) -> scans);
    }

    CompletableFuture<Boolean> isSilent(String host) {
        return of(host, NO_CLAIM).thenApply(LinkMessage.TelemetryReply::silent);
    }

    public CompletableFuture<HostTelemetry> of(String host) {
        return of(host, NO_CLAIM).thenApply(LinkMessage.TelemetryReply::lastHeard);
    }

    public CompletableFuture<Function<Host, HostTelemetry>> of(Stream<Host> hosts) {
        Map<String, HostTelemetry> telemetries = new ConcurrentHashMap<>();
        return CompletableFuture.allOf(hosts.map(Host::name)
                        .distinct()
                        .map(host -> of(host).thenAccept(lastHeard -> telemetries.put(host, lastHeard)))
                        .toArray(CompletableFuture<?>[]::new))
                .thenApply(all -> host -> telemetries.getOrDefault(host.name(), HostTelemetry.UNKNOWN));
    }
}

package dev.drover.server.lockspace;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.lockspace.DiskHost;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is shown of the hosts on a lockspace's disk: one member's scan, with no claim that has outlived it. */
public record DiskPicture(
        List<DiskHost> hosts,
        @Nullable Instant observedAt,
        @Nullable String staleReason) {
    public static final DiskPicture NONE = new DiskPicture(List.of(), null, null);

    /** A host is live for so many I/O timeouts after a renewal. */
    private static final int LIVE_TIMEOUTS = 8;

    /** {@code hostStale} says why the member's host cannot be relied on, if it cannot. */
    public static DiskPicture of(ReceivedScan seen, @Nullable String hostStale, int ioTimeoutSeconds, Instant now) {
        if (hostStale == null && seen.renewalAgeMillis(now) <= 1000L * LIVE_TIMEOUTS * ioTimeoutSeconds) {
            return new DiskPicture(seen.scan().hosts(), seen.at(), null);
        }
        return new DiskPicture(
                seen.scan().hosts().stream()
                        .map(host -> host.state().equals("live") || host.state().equals("fail")
                                ? new DiskHost(host.hostId(), host.name(), host.generation(), "unknown")
                                : host)
                        .toList(),
                seen.at(),
                requireNonNullElse(hostStale, "no member has read the disk lately, so this may be out of date"));
    }
}

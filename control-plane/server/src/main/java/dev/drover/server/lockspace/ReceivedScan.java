package dev.drover.server.lockspace;

import dev.drover.protocol.agent.LockspaceNews;
import java.time.Duration;
import java.time.Instant;

/** A host's latest scan of a lockspace, and when it came. Never journalled. */
public record ReceivedScan(LockspaceNews.Scan scan, Instant at) {

    public long renewalAgeMillis(Instant now) {
        return scan.renewalAgeMillis() + Math.max(0, Duration.between(at, now).toMillis());
    }
}

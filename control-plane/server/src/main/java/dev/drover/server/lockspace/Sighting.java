package dev.drover.server.lockspace;

import dev.drover.protocol.agent.LockspaceNews;
import java.time.Instant;

/** A host's latest scan of a lockspace, and when it came. Never journalled. */
public record Sighting(LockspaceNews.Scan scan, Instant at) {}

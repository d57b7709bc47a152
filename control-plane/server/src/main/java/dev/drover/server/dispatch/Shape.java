package dev.drover.server.dispatch;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import org.jspecify.annotations.Nullable;

/**
 * All that decides where a workload fits. The scheduler treats demand of one shape as one queue.
 *
 * @param host the only host that will do, such as the one that holds a VM's disks
 */
public record Shape(
        Workload.Kind kind, Resources needs, @Nullable String host) {}

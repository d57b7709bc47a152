package dev.drover.protocol.api.reservation;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Workload;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A reservation, with the time that is in force or comes next.
 *
 * @param state {@code active} or {@code upcoming}
 * @param cpusByHost for one of so many CPUs, where they are
 * @param conflicts the first 100 jobs and VMs that were placed before it was made, and may still be there when it begins
 */
public record ReservationView(
        String name,
        ReservationSpec spec,
        String state,
        Instant from,
        Instant until,
        @Nullable Map<String, Cpus> cpusByHost,
        @Nullable List<Workload> conflicts) {}

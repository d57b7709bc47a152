package dev.drover.agent.job.state;

import dev.drover.agent.lease.HeldLeases;
import dev.drover.agent.lease.Holder;
import dev.drover.agent.lease.Leases;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The leases of one attempt. Its supervisor starts at once and waits, so a stop or a restart of the agent needs no other path. It
 * is let go only when the leases are held and the fence knows it.
 */
public final class JobLeases {
    private final String name;
    private final Launcher launcher;
    private final @Nullable HeldLeases held;

    public JobLeases(JobRecord record, Leases leases, Launcher launcher, Runnable wake) {
        this.launcher = launcher;
        name = JobStore.name(record.attempt());
        String key = "job-" + name;
        // One that has been launched may keep what it has, and must never get a lease afresh: another may have had it
        // since.
        held = record.has("launched") || record.has("ended")
                ? leases.inherit(key, wake).orElse(null)
                : leases.take(key, record.attempt(), record.leases(), Map.of(), wake);
    }

    /** Takes the latest record of a job that has not ended. It is safe to repeat. */
    public void follow(JobRecord record) {
        List<String> supervisors = record.all("supervisor");
        if (supervisors.isEmpty()) {
            return;
        }
        String supervisor = supervisors.get(supervisors.size() - 1);
        if (held != null && held.state() == HeldLeases.State.HELD && held.guard(holder(record, supervisor))) {
            launcher.guarded(name, supervisor.split(" ", 2)[0]);
        } else if (held == null || held.state() == HeldLeases.State.LOST) {
            launcher.fenced(name, held == null || !record.has("launched") ? Duration.ZERO : held.graceLeft());
        } else if (held.state() == HeldLeases.State.REFUSED) {
            launcher.fenced(name, Duration.ZERO);
        }
    }

    private static Holder holder(JobRecord record, String supervisor) {
        List<String> fields = new ArrayList<>(List.of("keeper=" + supervisor));
        for (String field : List.of("process", "cgroup2", "cgroup1", "tmpDir")) {
            record.all(field).forEach(value -> fields.add(field + "=" + value));
        }
        return new Holder(fields);
    }

    /** Returns whether the leases are free. If not, it wakes the job when they are. */
    public boolean release() {
        return held == null || held.release();
    }

    /** Adds what only the agent knows of a job that the fence ended. Returns whether there was anything to add. */
    public boolean explain(JobRecord ended) {
        if (held == null || held.trouble() == null || !ended.has("fenced") || ended.has("fencedBecause")) {
            return false;
        }
        ended.add("fencedBecause", held.trouble()).add("leaseFault", held.hostFault());
        return true;
    }
}

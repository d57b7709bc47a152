package dev.drover.it.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.server.job.JobId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** What really happened on the hosts, whatever anyone was told. */
final class Witness {
    final Map<Workload, Integer> exitCodes = new HashMap<>();
    final Set<String> rerunnable = new HashSet<>();
    /** A requeue stands even if the job reaches its own end first. */
    final Set<String> requeueAsked = new HashSet<>();

    int startsAfterEnd;
    int startsAfterCancel;

    private final Set<Attempt> started = new HashSet<>();
    private final Set<Attempt> exited = new HashSet<>();
    private final Set<Attempt> stoppedUnstarted = new HashSet<>();
    private final Set<Workload> running = new HashSet<>();

    void startOrdered(Attempt attempt) {
        startsAfterEnd += exited.contains(attempt) ? 1 : 0;
        startsAfterCancel += stoppedUnstarted.contains(attempt) ? 1 : 0;
    }

    void stoppedUnstarted(Attempt attempt) {
        stoppedUnstarted.add(attempt);
    }

    void started(Attempt attempt) {
        assertThat(started.add(attempt) && !stoppedUnstarted.contains(attempt))
                .as("%s starts at most once, and not after its stop", attempt)
                .isTrue();
        assertThat(running.add(attempt.workload()))
                .as("%s runs in one place", attempt)
                .isTrue();
        Integer earlier = exitCodes.remove(attempt.workload());
        if (attempt.workload().kind() == Workload.Kind.JOB
                && earlier != null
                && !requeueAsked.contains(attempt.workload().id())) {
            assertThat(earlier)
                    .as("%s runs again only after it was stopped", attempt)
                    .isEqualTo(SimulatedAgent.STOPPED);
            assertThat(rerunnable)
                    .as("%s runs again", attempt)
                    .contains(JobId.parse(attempt.workload().id()).number());
        }
    }

    void exited(Attempt attempt, int code) {
        exited.add(attempt);
        running.remove(attempt.workload());
        exitCodes.put(attempt.workload(), code);
    }

    void disksRemoved(Workload vm) {
        assertThat(running).as("what runs while the disks of %s go", vm).doesNotContain(vm);
    }
}

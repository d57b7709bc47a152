package dev.drover.it.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.server.job.JobId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What really happened on the hosts, whatever anyone was told. */
final class Witness {
    final Map<Workload, Long> diskWrites = new HashMap<>();
    static final long LICENCES = 3;

    /** How many each job, array and VM asks for, and so each of an array's members. */
    final Map<Workload, Long> licences = new HashMap<>();

    long mostLicencesInUse;

    /** Of all that runs anywhere. */
    void countLicences(Stream<Attempt> running) {
        long inUse = running.map(Attempt::workload)
                .distinct()
                .mapToLong(work -> licences.getOrDefault(
                        work.kind() == Workload.Kind.VM
                                ? work
                                : Workload.job(work.id().replaceFirst("\\..*", "")),
                        0L))
                .sum();
        assertThat(inUse).as("the licences in use").isLessThanOrEqualTo(LICENCES);
        mostLicencesInUse = Math.max(mostLicencesInUse, inUse);
    }

    final Map<Workload, Integer> exitCodes = new HashMap<>();
    final Set<String> rerunnable = new HashSet<>();
    /** A requeue stands even if the job reaches its own end first. */
    final Set<String> requeueAsked = new HashSet<>();

    /** The members that were asked to run again after they had failed. */
    final Set<String> mayRunAgain = new HashSet<>();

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
                && !requeueAsked.contains(attempt.workload().id())
                && !(earlier != 0 && mayRunAgain.contains(attempt.workload().id()))) {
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

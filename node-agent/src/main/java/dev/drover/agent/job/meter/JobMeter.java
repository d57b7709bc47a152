package dev.drover.agent.job.meter;

import static java.util.Objects.requireNonNullElseGet;

import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.JobStore;
import dev.drover.agent.load.Meter;
import dev.drover.agent.load.Processes;
import dev.drover.protocol.agent.Attempt;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What jobs and their supervisors have used. A job's record settles its account, so none is too short to be counted. */
public final class JobMeter implements Meter {
    private final JobStore store;
    private final Map<Attempt, JobGauge> gauges = new ConcurrentHashMap<>();
    private double endedSeconds;
    private double endedSupervisorSeconds;

    public JobMeter(JobStore store) {
        this.store = store;
    }

    /** Takes the latest record of a job that has not ended. */
    public void follow(JobRecord record) {
        if (record.has("started") || record.has("hookMillis")) {
            gauges.computeIfAbsent(record.attempt(), attempt -> new JobGauge(store, record))
                    .follow(record);
        }
    }

    public synchronized void settle(JobRecord record) {
        JobGauge gauge = requireNonNullElseGet(gauges.remove(record.attempt()), () -> new JobGauge(store, record));
        gauge.count(record);
        endedSeconds += gauge.seconds();
        endedSupervisorSeconds += gauge.supervisorSeconds();
    }

    /** Holds no lock while it reads, which would keep the jobs' thread waiting. */
    @Override
    public Reading read(Processes processes) {
        List<Use> uses = gauges.values().stream()
                .flatMap(gauge -> gauge.read(processes).stream())
                .toList();
        synchronized (this) {
            return new Reading(
                    endedSeconds
                            + gauges.values().stream()
                                    .mapToDouble(JobGauge::seconds)
                                    .sum(),
                    endedSupervisorSeconds
                            + gauges.values().stream()
                                    .mapToDouble(JobGauge::supervisorSeconds)
                                    .sum(),
                    uses.stream()
                            .filter(use -> gauges.containsKey(use.attempt()))
                            .toList());
        }
    }
}

package dev.drover.agent.job;

import dev.drover.agent.job.meter.JobMeter;
import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.JobStore;
import dev.drover.agent.job.state.LiveJob;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.JobReport;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The attempts that run, or have ended and are not forgotten. Only the jobs' thread changes them. */
final class Attempts {
    private final Map<String, JobReport> reports = new ConcurrentHashMap<>();
    private final Map<String, LiveJob> live = new ConcurrentHashMap<>();
    private final JobMeter meter;
    private final Consumer<Report> sink;

    /** @param sink is told of each report that changes */
    Attempts(JobMeter meter, Consumer<Report> sink) {
        this.meter = meter;
        this.sink = sink;
    }

    Collection<JobReport> reports() {
        return reports.values();
    }

    @Nullable
    JobReport report(String name) {
        return reports.get(name);
    }

    Collection<LiveJob> live() {
        return live.values();
    }

    @Nullable
    LiveJob live(String name) {
        return live.get(name);
    }

    void add(LiveJob job, JobRecord record) {
        reports.put(job.name, record.reportWhileRunning());
        live.put(job.name, job);
        meter.follow(record);
    }

    void running(JobRecord record) {
        meter.follow(record);
        publish(record.reportWhileRunning());
    }

    void ended(JobRecord record) {
        meter.settle(record);
        LiveJob job = live.remove(JobStore.name(record.attempt()));
        publish(record.report());
        if (job != null) {
            job.over.countDown();
        }
    }

    /** For one that has ended or never ran. Returns whether it was known. */
    boolean drop(String name) {
        live.remove(name);
        return reports.remove(name) != null;
    }

    private void publish(JobReport report) {
        if (!report.equals(reports.put(JobStore.name(report.attempt()), report))) {
            sink.accept(report);
        }
    }

    boolean awaitEach(Function<LiveJob, CountDownLatch> latch, Duration patience) throws InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        for (LiveJob job : live.values()) {
            if (!latch.apply(job).await(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                return false;
            }
        }
        return true;
    }
}

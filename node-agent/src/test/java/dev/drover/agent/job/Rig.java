package dev.drover.agent.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.drover.agent.host.Cgroups;
import dev.drover.agent.host.Cores;
import dev.drover.agent.host.Gpus;
import dev.drover.agent.host.LegacyCgroups;
import dev.drover.agent.job.container.ContainerCache;
import dev.drover.agent.job.container.Containers;
import dev.drover.agent.job.transfer.ArchiveStore;
import dev.drover.agent.lease.LeaseHost;
import dev.drover.agent.load.Meter;
import dev.drover.agent.load.Processes;
import dev.drover.protocol.Json;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report.JobEnd;
import dev.drover.protocol.agent.Report.JobReport;
import dev.drover.protocol.api.job.JobSpec;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A job runner on the real supervisor, with the means to restart it and to wait for what it reports. */
final class Rig implements AutoCloseable {
    static final String ME = System.getProperty("user.name");
    static final Path SUPERVISOR = Path.of("target/native/drover-supervise").toAbsolutePath();

    /** Each falls back to /proc where this host or this account lacks it. */
    enum Tracking {
        BEST,
        V1,
        PROC
    }

    final Path work;
    final Path tmp;
    final Path state;
    final Cgroups cgroups;
    final List<JobReport> reported = new CopyOnWriteArrayList<>();
    JobRunner runner;
    final LeaseHost host;
    Path supervisor = SUPERVISOR;
    Hooks hooks = new Hooks(null, null, Duration.ZERO);
    Gpus.Given gpus = new Gpus.Given(2, List.of(), List.of(), null);
    Cores cores = Cores.detect(true);
    ArchiveStore archives;
    Long logSpaceBytes;
    Duration keepLogs;
    Map<String, String> environment = Map.of();

    private int jobs;

    Rig(Path directory, boolean withCgroups) throws Exception {
        this(directory, withCgroups ? Tracking.BEST : Tracking.PROC);
    }

    Rig(Path directory, Tracking tracking) throws Exception {
        work = Files.createDirectory(directory.resolve("work"));
        tmp = Files.createDirectory(directory.resolve("tmp"));
        state = Files.createDirectory(directory.resolve("agent state"));
        host = new LeaseHost(directory, "alpha");
        cgroups = switch (tracking) {
            case BEST -> Cgroups.open(state);
            case V1 -> LegacyCgroups.open();
            case PROC -> Cgroups.NONE;
        };
        open(cgroups);
    }

    void open(Cgroups with) throws Exception {
        reported.clear();
        JobSettings settings = new JobSettings(
                supervisor,
                tmp,
                new Gpus(work, gpus),
                cores,
                new Containers(null, tmp, new ContainerCache(tmp, state, 0)),
                64,
                keepLogs,
                logSpaceBytes,
                Duration.ofMinutes(5),
                hooks,
                environment);

        runner = JobRunner.open(
                state,
                settings,
                with,
                host.leases,
                archives,
                () -> "127.0.0.1",
                report -> reported.add((JobReport) report));
        host.leases.releaseUnclaimed();
    }

    void restart() throws Exception {
        runner.close();
        open(cgroups);
    }

    Attempt next() {
        jobs++;
        return new Attempt(Workload.job(Integer.toString(jobs)), 1, jobs, jobs);
    }

    /** Takes the spec's fields as names and values. */
    Order.StartJob order(Attempt attempt, String owner, Object... fields) {
        Map<Object, Object> spec = new HashMap<>(Map.of("workDir", work.toString()));
        for (int i = 0; i < fields.length; i += 2) {
            spec.put(fields[i], fields[i + 1]);
        }
        return new Order.StartJob(attempt, owner, Json.MAPPER.convertValue(spec, JobSpec.class), List.of("h"));
    }

    Attempt start(Object... fields) {
        Attempt attempt = next();
        runner.obey(order(attempt, ME, fields));
        return attempt;
    }

    JobReport report(Attempt attempt, Predicate<JobReport> wanted) {
        return until(
                () -> Stream.concat(reported.stream(), runner.reports().stream().map(JobReport.class::cast))
                        .filter(report -> report.attempt().equals(attempt) && wanted.test(report))
                        .findFirst());
    }

    Meter.Reading reading() {
        return runner.meter().read(new Processes(Path.of("/proc")));
    }

    Meter.Use use(Attempt attempt, Predicate<Meter.Use> wanted) {
        return until(() -> reading().uses().stream()
                .filter(use -> use.attempt().equals(attempt) && wanted.test(use))
                .findFirst());
    }

    JobEnd end(Attempt attempt) {
        return report(attempt, report -> report.end() != null).end();
    }

    String log(Attempt attempt) throws IOException {
        return log(attempt, false);
    }

    String log(Attempt attempt, boolean stderr) throws IOException {
        Optional<FileChannel> opened = runner.log(attempt, stderr).open();
        try (InputStream in = opened.map(Channels::newInputStream).orElse(InputStream.nullInputStream())) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    String output(Attempt attempt) throws IOException {
        end(attempt);
        return log(attempt);
    }

    /** Waits for the job's first line. */
    String line(Attempt attempt) {
        return until(() -> Optional.of(log(attempt)).filter(text -> text.endsWith("\n")))
                .strip();
    }

    List<ProcessHandle> processes(Attempt attempt) {
        return Stream.of(line(attempt).split(" ", -1))
                .map(pid -> ProcessHandle.of(Long.parseLong(pid)).orElseThrow())
                .toList();
    }

    /** A process that only waits for init to reap it counts as dead. */
    static boolean dead(long pid) {
        try {
            return Files.readString(Path.of("/proc/" + pid + "/stat")).matches("(?s).*\\) Z .*");
        } catch (IOException e) {
            return true;
        }
    }

    static void eventually(Callable<Boolean> condition) {
        until(() -> Optional.of(condition.call()).filter(holds -> holds));
    }

    private static <T> T until(Callable<Optional<T>> look) {
        return await().atMost(Duration.ofSeconds(30))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .until(look, Optional::isPresent)
                .orElseThrow();
    }

    @Override
    public void close() throws InterruptedException, IOException {
        runner.stopAll("the test is over", Duration.ZERO);
        runner.close();
        host.close();
    }
}

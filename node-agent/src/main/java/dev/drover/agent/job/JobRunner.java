package dev.drover.agent.job;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.agent.host.Cgroups;
import dev.drover.agent.job.meter.JobMeter;
import dev.drover.agent.job.session.Sessions;
import dev.drover.agent.job.state.JobLeases;
import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.JobStore;
import dev.drover.agent.job.state.KnownAccounts;
import dev.drover.agent.job.state.Launcher;
import dev.drover.agent.job.state.LiveJob;
import dev.drover.agent.job.transfer.ArchiveStore;
import dev.drover.agent.job.transfer.FileStager;
import dev.drover.agent.job.transfer.Undelivered;
import dev.drover.agent.lease.Leases;
import dev.drover.agent.load.Meter;
import dev.drover.agent.work.LogFile;
import dev.drover.agent.work.Runner;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.Json;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.JobReport;
import dev.drover.protocol.agent.SlotRequest;
import dev.drover.protocol.api.job.SessionView;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs jobs. One thread makes every decision, and whatever can be slow for one job (an account look-up, a sync, a
 * user's file system, a process that will not die) happens in that job's supervisor.
 */
public final class JobRunner implements Runner {
    private static final Logger LOG = LoggerFactory.getLogger(JobRunner.class);
    private static final int MOST_WAITING_ORDERS = 16_384;
    /** A longer order counts as several, which bounds the heap that they take. One that is dropped is sent again. */
    private static final int BYTES_AN_ORDER = 2048;

    private static final int MOST_LAUNCHES = 3;
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final Duration TRANSFER_PATIENCE = Duration.ofDays(1);
    private static final String UNKNOWN = "lost: its host has no record of it";
    private static final String CANNOT_RECORD = "cannot write to the agent's state directory";

    private final JobSettings settings;
    private final JobStore store;
    private final JobPlanner planner;
    private final Confinement confinement;
    private final KnownAccounts accounts;
    private final RecordCleaner cleaner;
    private final Launcher launcher;
    private final Leases leases;
    private final Consumer<Report> sink;
    private final ScheduledExecutorService thread = Threads.serial("jobs");
    private final Semaphore orderRoom = new Semaphore(MOST_WAITING_ORDERS);
    private final JobMeter meter;
    private final Attempts attempts;
    private final Sessions sessions;
    private final FileStager stager;
    private final ScratchGuard scratch;
    private volatile boolean leaving;

    private JobRunner(
            JobStore store,
            JobSettings settings,
            Cgroups cgroups,
            Leases leases,
            ArchiveStore archives,
            Supplier<String> address,
            Consumer<Report> sink)
            throws IOException {
        this.store = store;
        this.settings = settings;
        this.sink = sink;
        this.leases = leases;
        meter = new JobMeter(store);
        Undelivered undelivered = new Undelivered(store.directory().resolveSibling("undelivered"));
        stager = new FileStager(store.directory(), archives, undelivered, TRANSFER_PATIENCE);
        attempts = new Attempts(meter, sink);
        accounts = new KnownAccounts(store.directory().resolve("accounts.json"));
        confinement = new Confinement(settings, cgroups);
        planner = new JobPlanner(settings, cgroups, confinement, undelivered, accounts, address);
        cleaner = new RecordCleaner(store, settings.keepLogs(), settings.logSpaceBytes());
        launcher = new Launcher(settings.supervisor(), store.directory(), new Launcher.Listener() {
            @Override
            public void changed(String name) {
                onThread(name, Duration.ZERO, JobRunner.this::changed);
            }

            @Override
            public void gone(String name) {
                onThread(name, Duration.ZERO, JobRunner.this::gone);
            }

            @Override
            public void replaced() {
                watchAll();
            }
        });
        sessions = new Sessions(store.directory(), launcher, thread);
        scratch = new ScratchGuard(
                settings.tmpDir(),
                attempts::live,
                (job, why) -> onThread(job.name, Duration.ZERO, same -> same.stop(Duration.ZERO, why)));
    }

    /** Returns once it knows what became of each job that an earlier agent left in the directory. */
    public static JobRunner open(
            Path directory,
            JobSettings settings,
            Cgroups cgroups,
            Leases leases,
            ArchiveStore archives,
            Supplier<String> address,
            Consumer<Report> sink)
            throws IOException, InterruptedException {
        JobStore store = new JobStore(directory);
        store.keepOnlyCgroups(cgroups.directories());
        JobRunner runner = new JobRunner(store, settings, cgroups, leases, archives, address, sink);
        try {
            runner.adopt();
            return runner;
        } catch (IOException | InterruptedException e) {
            runner.close();
            throw e;
        }
    }

    private void adopt() throws IOException, InterruptedException {
        launcher.start();
        store.load(record -> hold(record, true));
        watchAll();
        if (!attempts.awaitEach(job -> job.adopted, PATIENCE)) {
            throw new IOException(
                    "The jobs in " + store.directory() + " could not be taken up in time. Check its disk.");
        }
    }

    private void watchAll() {
        thread.execute(() -> attempts.live().forEach(LiveJob::watch));
    }

    @Override
    public void obey(Order order) {
        int weight = order instanceof Order.StartJob ? 1 + Json.write(order).length() / BYTES_AN_ORDER : 1;
        if (orderRoom.tryAcquire(weight)) {
            later(JobStore.name(order.attempt()), () -> {
                orderRoom.release(weight);
                carryOut(order);
            });
        }
    }

    private void carryOut(Order order) {
        Attempt attempt = order.attempt();
        String name = JobStore.name(attempt);
        LiveJob job = attempts.live(name);
        switch (OrderRule.decide(order, attempts.reports(), cleaner.tombstones())) {
            case START -> start((Order.StartJob) order);
            case STOP -> {
                requireNonNull(job).stop(Duration.ofSeconds(((Order.Stop) order).graceSeconds()), null);
                sink.accept(requireNonNull(attempts.report(name)));
            }
            case REPORT -> {
                if (job != null && order instanceof Order.Suspend suspend) {
                    job.suspend(suspend);
                } else if (job != null && order instanceof Order.SetWalltime walltime) {
                    job.setWalltime(walltime);
                }
                sink.accept(requireNonNull(attempts.report(name)));
            }
            case END_UNSTARTED -> endHere(JobRecord.stopped(attempt, null, Instant.now()));
            case END_LOST -> endHere(attempt, UNKNOWN);
            case REPORT_OVER ->
                sink.accept(JobRecord.ended(attempt, UNKNOWN, Instant.now()).report());
            case FORGET -> cleaner.forget(attempt, attempts.drop(name));
            case IGNORE -> LOG.debug("Ignored an order for {}", attempt);
        }
    }

    private void start(Order.StartJob order) {
        if (leaving) {
            return;
        }
        if (launcher.isBroken()) {
            blameHost(order.attempt(), "the agent's launcher cannot be started", "the agent's launcher is broken");
            return;
        }
        try {
            JobRecord plan = planner.plan(order, attempts.live());
            store.create(plan);
            LiveJob job = hold(plan, false);
            if (plan.has("inputArchive")) {
                fetchInputs(job);
            } else {
                job.supervise();
            }
        } catch (IOException e) {
            blameHost(order.attempt(), CANNOT_RECORD, e.getMessage());
        } catch (IllegalStateException e) {
            blameHost(order.attempt(), "has fewer GPUs free than the server counts", e.getMessage());
        } catch (RuntimeException | StackOverflowError e) {
            endHere(order.attempt(), "cannot start: " + e.getMessage());
        }
    }

    private void fetchInputs(LiveJob job) {
        job.inTransit = true;
        stager.fetch(job, failure -> later(job.name, () -> fetched(job, failure.orElse(null))));
    }

    private void fetched(LiveJob job, FileStager.@Nullable Failure failure) {
        job.inTransit = false;
        if (job.stopping()) {
            endHere(JobRecord.stopped(job.attempt, job.stopReason(), Instant.now()));
        } else if (failure == null) {
            job.supervise();
        } else if (failure.cause() == FileStager.Cause.HOST) {
            blameHost(job.attempt, CANNOT_RECORD, failure.words());
        } else {
            endHere(job.attempt, "cannot get its input files: " + failure.words());
        }
    }

    /** Whoever hears of the end may at once ask for the outputs. */
    private void deliverOutputs(LiveJob job, JobRecord ended) {
        job.inTransit = true;
        stager.deliver(job, failure -> later(job.name, () -> delivered(job, ended, failure.orElse(null))));
    }

    private void delivered(LiveJob job, JobRecord ended, FileStager.@Nullable Failure failure) {
        if (failure == null) {
            stager.discardOutputs(job.name);
            conclude(ended);
        } else if (leaving && failure.cause() == FileStager.Cause.OUTAGE) {
            LOG.warn("The outputs of job {}, and its end, are left for the next agent to deliver", job.name);
            if (job.leases != null) {
                job.leases.release();
            }
            job.over.countDown();
        } else {
            ended.add("failure", "cannot return its output files: " + failure.words());
            stager.keep(ended, place -> later(job.name, () -> kept(job, ended, place)));
        }
    }

    /** The original goes last, or the next agent would take the outputs for delivered. */
    private void kept(LiveJob job, JobRecord ended, Path place) {
        if (recordEnd(ended.add("keptArchive", place)) && !place.startsWith(store.directory())) {
            stager.discardOutputs(job.name);
        }
        conclude(ended);
    }

    private LiveJob hold(JobRecord record, boolean inherited) {
        LiveJob job = new LiveJob(record, inherited, launcher);
        if (record.has("lease")) {
            job.leases = new JobLeases(record, leases, launcher, () -> later(job.name, () -> leasesChanged(job)));
        }
        attempts.add(job, record);
        return job;
    }

    private void leasesChanged(LiveJob job) {
        if (job.equals(attempts.live(job.name))) {
            if (job.end != null) {
                conclude(job.end);
            } else {
                changed(job);
            }
        }
    }

    private void onThread(String name, Duration delay, Consumer<LiveJob> step) {
        later(name, delay, () -> {
            LiveJob job = attempts.live(name);
            if (job != null) {
                step.accept(job);
                job.adopted.countDown();
            }
        });
    }

    /** An end waits for {@link #gone}, by when it is on disk. */
    private void changed(LiveJob job) {
        try {
            JobRecord record = store.read(job.name);
            OperatorLog.logStuck(record);
            accounts.learnFrom(record);
            attempts.running(record);
            if (job.leases != null && !record.has("ended")) {
                job.leases.follow(record);
            }
        } catch (IOException e) {
            LOG.warn("Cannot read the record of job {}: {}", job.name, e.toString());
        }
    }

    private void gone(LiveJob job) {
        if (job.inTransit) {
            return;
        }
        try {
            JobRecord record = store.read(job.name);
            if (record.has("ended") && job.leases != null && job.leases.explain(record)) {
                endHere(record);
            } else if (record.has("ended")) {
                OperatorLog.logEnd(record);
                if (record.has("packed") && !record.has("keptArchive") && stager.hasOutputs(job.name)) {
                    deliverOutputs(job, record);
                } else {
                    conclude(record);
                }
            } else if (record.has("launched")) {
                LOG.warn("Job {} lost its supervisor; killing what is left of it", job.name);
                superviseAgain(job);
            } else if (job.stopping()) {
                endHere(JobRecord.stopped(job.attempt, job.stopReason(), Instant.now()));
            } else if (job.adopted.getCount() > 0) {
                // It never ran, and may have been cancelled since. If it is still wanted, the order comes again.
                store.delete(job.name);
                stager.discardInputs(job.name);
                attempts.drop(job.name);
                if (job.leases != null) {
                    job.leases.release();
                }
            } else if (job.supervisorsLost + 1 < MOST_LAUNCHES) {
                superviseAgain(job);
            } else {
                blameHost(
                        job.attempt,
                        "cannot start a job's supervisor",
                        "its supervisor keeps failing; see the agent's log");
            }
        } catch (IOException e) {
            endHere(job.attempt, "lost: cannot read its record: " + e.getMessage());
        }
    }

    private void superviseAgain(LiveJob job) {
        onThread(job.name, Duration.ofSeconds(Math.min(job.supervisorsLost++, 10)), LiveJob::supervise);
    }

    private void blameHost(Attempt attempt, String fault, @Nullable String why) {
        endHere(JobRecord.failedByHost(attempt, fault, "cannot start: " + why, Instant.now()));
    }

    /** Ends an attempt that has no supervisor. */
    private void endHere(Attempt attempt, String failure) {
        endHere(JobRecord.ended(attempt, failure, Instant.now()));
    }

    private void endHere(JobRecord record) {
        recordEnd(record);
        conclude(record);
    }

    private boolean recordEnd(JobRecord record) {
        OperatorLog.logEnd(record);
        try {
            store.replace(record);
            return true;
        } catch (IOException e) {
            LOG.warn("Cannot record the end of job {}: {}", JobStore.name(record.attempt()), e.toString());
            return false;
        }
    }

    /** Whoever hears of the end may at once start another holder of its leases. */
    private void conclude(JobRecord record) {
        accounts.learnFrom(record);
        LiveJob job = attempts.live(JobStore.name(record.attempt()));
        if (job != null && job.hasFiles) {
            stager.discardInputs(job.name);
        }
        if (job == null || job.leases == null || job.leases.release()) {
            attempts.ended(record);
            if (job != null && !job.cachedImages.isEmpty()) {
                settings.containers()
                        .cache()
                        .trim(attempts.live().stream()
                                .flatMap(other -> other.cachedImages.stream())
                                .collect(Collectors.toSet()));
            }
        } else {
            job.end = record;
        }
    }

    private void later(String name, Runnable task) {
        later(name, Duration.ZERO, task);
    }

    private void later(String name, Duration delay, Runnable task) {
        var unused = thread.schedule(
                () -> {
                    try {
                        task.run();
                    } catch (RuntimeException e) {
                        LOG.error("A step of job {} failed", name, e);
                    }
                },
                delay.toNanos(),
                TimeUnit.NANOSECONDS);
    }

    @Override
    public CompletableFuture<@Nullable SessionView> ask(Attempt attempt, SlotRequest request) {
        return completedFuture(JobStore.name(attempt))
                .thenComposeAsync(
                        name -> attempts.live(name) == null
                                ? Runner.super.ask(attempt, request)
                                : sessions.ask(name, request),
                        thread);
    }

    @Override
    public void retain(Duration keep) {
        cleaner.retain(keep);
    }

    public Confinement confinement() {
        return confinement;
    }

    /** For a host that offers the server so many CPUs. */
    public SharedCores sharedCores(Cpus offered) {
        return new SharedCores(settings.cores(), offered, attempts::live);
    }

    public Meter meter() {
        return meter;
    }

    @Override
    public List<Report> reports() {
        return List.copyOf(attempts.reports());
    }

    @Override
    public LogFile log(Attempt attempt, boolean stderr) {
        return new JobLog(store, settings.supervisor(), attempt, stderr, () -> {
            JobReport report = attempts.report(JobStore.name(attempt));
            return report == null ? cleaner.tombstones().covers(attempt) : report.end() != null;
        });
    }

    @Override
    public void stopAll(String reason, Duration grace) throws InterruptedException {
        leaving = true;
        CountDownLatch ordered = new CountDownLatch(1);
        thread.execute(() -> {
            attempts.live().forEach(job -> job.stop(grace, Report.JobEnd.interruption(reason)));
            ordered.countDown();
        });
        if (!ordered.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                || !attempts.awaitEach(job -> job.over, grace.plus(PATIENCE))) {
            LOG.warn(
                    "Jobs {} have not ended; their supervisors go on killing them",
                    attempts.live().stream().map(job -> job.name).toList());
        }
        try {
            store.keepOnlyCgroups(Set.of());
        } catch (IOException e) {
            LOG.warn("Cannot remove the jobs' cgroups: {}", e.toString());
        }
    }

    @Override
    public void close() {
        thread.shutdown();
        try {
            if (!thread.awaitTermination(2, TimeUnit.SECONDS)) {
                LOG.warn("Closing while a job's step is still under way");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        scratch.close();
        sessions.close();
        stager.close();
        launcher.close();
        cleaner.close();
    }
}

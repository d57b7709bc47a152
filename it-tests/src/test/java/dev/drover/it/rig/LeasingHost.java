package dev.drover.it.rig;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A hypervisor with its own path to the lease storage, and perhaps a stand-in for a watchdog device. */
public final class LeasingHost implements AutoCloseable {
    /** Each agent runs in its own site's directory, so one path leads each its own way. */
    public static final String LEASES = "/proc/self/cwd/leases";

    public final Hypervisor hypervisor;
    public final StoragePath storage;
    public final AtomicInteger resets = new AtomicInteger();

    private final Site site;
    private final ScheduledExecutorService timer = Executors.newScheduledThreadPool(2);
    private RandomAccessFile device;
    private volatile Future<?> reset = CompletableFuture.completedFuture(null);

    public LeasingHost(Hypervisor hypervisor, Path shared) throws IOException {
        this.hypervisor = hypervisor;
        site = hypervisor.agent.site;
        storage = new StoragePath(shared, site.scratch.resolve("leases"));
    }

    /** Kills the agent, which has the device from its next start. The fence writes how many seconds it may stay silent, or V to disarm it. */
    public void fitWatchdog() throws IOException {
        Path fifo = site.scratch.resolve("watchdog");
        site.run(List.of("mkfifo", fifo.toString())).ok();
        device = new RandomAccessFile(fifo.toFile(), "rw");
        timer.execute(this::watch);
        hypervisor.agent.flags.addAll(List.of("--watchdog", fifo.toString()));
        hypervisor.agent.kill();
    }

    private void watch() {
        try {
            for (String line = device.readLine(); !line.equals("end"); line = device.readLine()) {
                reset.cancel(false);
                if (!line.equals("V")) {
                    reset = timer.schedule(
                            () -> {
                                resets.incrementAndGet();
                                cutPower();
                            },
                            Long.parseLong(line),
                            TimeUnit.SECONDS);
                }
            }
            reset.cancel(false);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public long fence() {
        return Long.parseLong(
                Site.read(site.data.resolve("agent/leases/fence.pid")).strip());
    }

    /** Everything on the machine stops at one instant, and dies. */
    public void cutPower() {
        long holder = hypervisor.agent.machine.holder;
        hypervisor.agent.machine.run("bash", "-c", """
                for signal in STOP STOP KILL; do
                  for p in /proc/[0-9]*; do
                    [[ $p/ns/net -ef /proc/$$/ns/net && " $$ $PPID %d " != *" ${p#/proc/} "* ]] && kill -$signal "${p#/proc/}"
                  done
                done 2>/dev/null""".formatted(holder));
        hypervisor.agent.awaitExit();
        // The watchdog dies with its machine, or it would reset the next boot.
        reset.cancel(false);
    }

    @Override
    public void close() throws IOException {
        if (device != null) {
            device.writeBytes("end\n");
        }
        timer.shutdown();
        storage.close();
    }
}

package dev.drover.agent.load;

import dev.drover.agent.host.KernelFiles;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.LoadSample;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes the host's load samples, on a thread of its own so that a slow read delays no heartbeat. */
public final class Sampler implements AutoCloseable {

    private static final Path PROC = Path.of("/proc");

    private final List<Meter> meters;
    private final Consumer<List<Meter.Use>> placement;
    private final Console console;
    private final Consumer<LoadSample> sink;
    private final ScheduledExecutorService thread = Threads.serial("sampler");
    private @Nullable Loads loads;

    /** The placement is told the processes of all work, which only a sample finds. */
    public Sampler(
            List<Meter> meters, Consumer<List<Meter.Use>> placement, Console console, Consumer<LoadSample> sink) {
        this.meters = meters;
        this.placement = placement;
        this.console = console;
        this.sink = sink;
    }

    public void start() {
        Threads.repeat(thread, Duration.ZERO, AgentProtocol.SAMPLE, this::sample);
    }

    private void sample() {
        Loads.Totals totals = read();
        loads = loads == null ? Loads.first(totals) : loads.next(totals);
        Instant now = Instant.now();
        long idle = console.idle(now).map(Duration::toSeconds).orElseGet(Sampler::uptimeSeconds);
        sink.accept(loads.sample(idle, LocalDateTime.ofInstant(now, ZoneId.systemDefault())));
    }

    private Loads.Totals read() {
        double at = System.nanoTime() / 1e9;
        double host = Loads.busySeconds(
                KernelFiles.field(PROC.resolve("stat"), "cpu ").orElseThrow());
        Processes processes = new Processes(PROC);
        Meter.Reading reading = meters.stream()
                .map(meter -> meter.read(processes))
                .reduce(Meter.Reading::plus)
                .orElseThrow();
        placement.accept(reading.uses());
        return new Loads.Totals(at, host, reading);
    }

    private static long uptimeSeconds() {
        return Long.parseLong(
                KernelFiles.read(PROC.resolve("uptime")).orElseThrow().split("\\.", 2)[0]);
    }

    @Override
    public void close() {
        thread.shutdown();
    }
}

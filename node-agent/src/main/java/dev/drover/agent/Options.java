package dev.drover.agent;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.host.Hardware;
import dev.drover.agent.job.JobSettings;
import dev.drover.agent.link.ControlPlane;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.Processors;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.Trust;
import dev.drover.protocol.api.Checks;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The agent's flags. Those with no default here are detected. */
@Command(
        name = "drover agent",
        description = "Runs jobs and VMs on this host for a Drover server. Stopping the agent leaves them running.",
        sortOptions = false,
        sortSynopsis = false)
final class Options {
    private static final int MOST_PROCESSES = 4_194_304;

    enum Accelerator {
        AUTO,
        KVM,
        TCG
    }

    enum Tracking {
        AUTO,
        OFF
    }

    @Option(names = "--data-dir", paramLabel = "DIR", required = true, description = "Keep state in DIR/agent.")
    @Nullable
    Path dataDir;

    @Option(
            names = "--server",
            paramLabel = "URL",
            required = true,
            split = ",",
            description = "The servers to dial, in turn.")
    List<URI> servers = new ArrayList<>();

    @Option(
            names = "--ca-file",
            paramLabel = "FILE",
            description = "Trust only this authority: a copy of a server's ca.pem (default: the system's).")
    @Nullable
    Path caFile;

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            required = true,
            description = "A copy of the server's agent.token.")
    @Nullable
    Path tokenFile;

    @Option(names = "--name", paramLabel = "NAME", description = "This host's name (default: its host name).")
    @Nullable
    String name;

    @Option(names = "--cpus", paramLabel = "N", description = "Offer this many CPUs (default: all).")
    @Nullable
    BigDecimal cpus;

    @Option(
            names = "--count-hyperthreads",
            paramLabel = "true|false",
            arity = "1",
            description = "Whether each hyper-thread counts as a CPU when --cpus is not given (default: true).")
    boolean countHyperthreads = true;

    @Option(names = "--memory", paramLabel = "SIZE", description = "Offer this much memory (default: all).")
    @Nullable
    String memory;

    @Option(names = "--gpus", paramLabel = "N", description = "Offer this many GPUs (default: each /dev/nvidiaN).")
    @Nullable
    Integer gpus;

    @Option(names = "--accelerator", paramLabel = "auto|kvm|tcg", description = "How to run VMs (default: auto).")
    Accelerator accelerator = Accelerator.AUTO;

    @Option(names = "--libvirt", paramLabel = "auto|private|off|URI", description = "Which libvirtd (default: auto).")
    String libvirt = "auto";

    @Option(
            names = "--cgroups",
            paramLabel = "auto|off",
            description = "With off, track jobs through /proc (default: auto).")
    Tracking cgroups = Tracking.AUTO;

    @Option(
            names = "--console-devices",
            paramLabel = "PATH",
            split = ",",
            description = "Take KeyboardIdle from these files' access times (default: terminals and input devices).")
    List<Path> consoleDevices = new ArrayList<>();

    @Option(
            names = "--max-processes",
            paramLabel = "N",
            description = "Processes and threads that one job may have (default: ${DEFAULT-VALUE}).")
    int maxProcesses = 16_384;

    @Option(
            names = "--keep-logs-days",
            paramLabel = "N",
            description = "Keep a job's output this long after its end (default: ${DEFAULT-VALUE}).")
    int keepLogsDays = 7;

    @Option(
            names = "--tmp-dir",
            paramLabel = "DIR",
            description = "Make each job's TMPDIR in here (default: ${DEFAULT-VALUE}).")
    Path tmpDir = Path.of("/tmp");

    @Option(
            names = "--replace",
            paramLabel = "AGENT-ID",
            description = "Take the host's name from an earlier agent that is gone for good. Its work is called lost.")
    @Nullable
    String replaces;

    @Option(names = "--shut-down", description = "End all of this host's work, report it and exit.")
    boolean shutDown;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    /** Throws a refusal for the first flag that is wrong, before anything is started or stored. */
    Agent.Settings settings() throws IOException {
        require(!servers.isEmpty(), "--server names no server.", "Give at least one URL.");
        for (URI url : servers) {
            require(
                    url.toString().matches("https?://[^?#]+") && url.getHost() != null && url.getPort() <= 65_535,
                    "--server " + url + " is not an HTTP URL.",
                    "Write one like http://127.0.0.1:7420.");
        }
        require(
                maxProcesses > 0 && maxProcesses <= MOST_PROCESSES,
                "--max-processes is out of range.",
                "Give 1 to " + MOST_PROCESSES + ".");
        require(keepLogsDays >= 0, "--keep-logs-days is negative.", "Give 0 or more.");
        require(Files.isDirectory(tmpDir), "--tmp-dir " + tmpDir + " is not a directory.", "Make it, or name another.");
        require(
                consoleDevices.stream().allMatch(Path::isAbsolute),
                "--console-devices holds a path that is not absolute.",
                "Write them like /dev/tty1,/dev/input/mice.");
        String host = Checks.label(
                "--name",
                name != null
                        ? name
                        : Files.readString(Path.of("/proc/sys/kernel/hostname")).strip());
        Processors processors = Hardware.processors();
        Resources capacity = capacity(processors);
        return new Agent.Settings(
                requireNonNull(dataDir).toAbsolutePath(),
                new ControlPlane(
                        List.copyOf(servers),
                        caFile == null ? null : Trust.only(caFile),
                        requireNonNull(tokenFile),
                        host,
                        replaces),
                capacity,
                processors,
                cgroups == Tracking.AUTO,
                List.copyOf(consoleDevices),
                new JobSettings(
                        supervisor(),
                        tmpDir.toAbsolutePath(),
                        capacity.gpus(),
                        maxProcesses,
                        Duration.ofDays(keepLogsDays)),
                libvirt,
                accelerator.name().toLowerCase(Locale.ROOT),
                shutDown);
    }

    private Resources capacity(Processors processors) throws IOException {
        Resources capacity = new Resources(
                cpus != null ? Cpus.of(cpus) : Hardware.cpus(processors, countHyperthreads),
                memory != null ? Sizes.parse(memory) : Hardware.memoryBytes(),
                gpus != null ? gpus : Hardware.gpus(Path.of("/dev")));
        require(capacity.cpus().millis() > 0, "--cpus is not positive.", "Give at least 0.001.");
        require(capacity.memoryBytes() > 0, "--memory is zero.", "Give a size like 16G.");
        require(capacity.gpus() >= 0 && capacity.gpus() <= 1024, "--gpus is out of range.", "Give 0 to 1024.");
        return capacity;
    }

    private static Path supervisor() throws IOException {
        String home = System.getProperty("drover.home");
        if (home == null) {
            throw new IOException("The property drover.home is not set. Start the agent with 'drover agent'.");
        }
        return Path.of(home, "libexec", "drover-supervise").toAbsolutePath();
    }

    private static void require(boolean holds, String cause, String remedy) {
        if (!holds) {
            throw Refusal.invalid(cause, remedy).exception();
        }
    }
}

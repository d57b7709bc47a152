package dev.drover.agent;

import static dev.drover.agent.Flags.require;
import static java.util.Objects.requireNonNull;

import dev.drover.agent.host.Cores;
import dev.drover.agent.host.Hardware;
import dev.drover.agent.job.JobSettings;
import dev.drover.agent.link.ControlPlane;
import dev.drover.agent.link.Sleeper;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.Durations;
import dev.drover.protocol.Processors;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.agent.AgentProtocol;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The agent's flags. Those with no default here are detected. */
@Command(
        name = "drover agent",
        description = "Runs jobs and VMs on this host for a Drover server. Stopping the agent leaves them running.",
        sortOptions = false,
        sortSynopsis = false,
        footer = "%nExample:%n  drover agent --data-dir /var/lib/drover --join-token-file token.txt")
final class Options {

    enum Tracking {
        AUTO,
        OFF
    }

    @Option(names = "--data-dir", paramLabel = "DIR", required = true, description = "Keep state in DIR/agent.")
    @Nullable
    Path dataDir;

    @Mixin
    LinkOptions link = new LinkOptions();

    @Mixin
    SocketOptions socket = new SocketOptions();

    @Option(
            names = "--cpus",
            paramLabel = "N",
            description = "Offer this many CPUs; 0 makes a host for submitting only (default: all).")
    @Nullable
    BigDecimal cpus;

    @Option(
            names = "--count-hyperthreads",
            paramLabel = "true|false",
            arity = "1",
            description = "Whether each hyper-thread counts as a CPU when --cpus is not given (default: true).")
    boolean countHyperthreads = true;

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            description = "Offer this much memory (default: all but a twentieth, and at least 512M, for the system).")
    @Nullable
    String memory;

    @Option(
            names = "--own-cores",
            paramLabel = "true|false",
            arity = "1",
            description = "Whether a job with whole CPUs is held to cores of its own (default: true).")
    boolean ownCores = true;

    @Mixin
    ResourceOptions resources = new ResourceOptions();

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

    @Mixin
    JobOptions jobs = new JobOptions();

    @Mixin
    HealthOptions health = new HealthOptions();

    @Mixin
    VmOptions vms = new VmOptions();

    @Mixin
    LeaseOptions leases = new LeaseOptions();

    @Mixin
    PowerOptions power = new PowerOptions();

    @Option(names = "--check", description = "Print as JSON what drover doctor --data-dir shows, and exit.")
    boolean examine;

    @Option(names = "--shut-down", description = "End all of this host's work, report it and exit.")
    boolean shutDown;

    @Option(
            names = "--host-stopping",
            description = "As --shut-down, for a machine that is going down: work gets --host-stop-grace to end.")
    boolean hostStopping;

    @Option(
            names = "--host-stop-grace",
            paramLabel = "DURATION",
            description =
                    "How long jobs get to end, and guests to power off, as the machine goes down (default: ${DEFAULT-VALUE}).")
    String hostStopGrace = "90s";

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    /** Throws a refusal for the first flag that is wrong, before anything is started or stored. */
    void check() throws IOException {
        link.overrides();
        socket.check();
        leases.check();
        health.settings();
        hostStopGrace();
        vms.settings();
        settings(ControlPlane.NONE, null);
    }

    boolean endsWork() {
        return shutDown || hostStopping;
    }

    Duration hostStopGrace() {
        Duration grace = Durations.parse(hostStopGrace);
        require(grace.compareTo(Duration.ofMinutes(10)) <= 0, "--host-stop-grace is too long.", "Give at most 10m.");
        return grace;
    }

    Path dataDir() {
        return requireNonNull(dataDir).toAbsolutePath();
    }

    Agent.Settings settings(ControlPlane server, @Nullable Path socketPath) throws IOException {

        require(
                consoleDevices.stream().allMatch(Path::isAbsolute),
                "--console-devices holds a path that is not absolute.",
                "Write them like /dev/tty1,/dev/input/mice.");

        Processors processors = Hardware.processors();
        Resources capacity = capacity(processors);
        return new Agent.Settings(
                dataDir(),
                server,
                socketPath,
                capacity,
                processors,
                List.copyOf(consoleDevices),
                jobs.settings(
                        dataDir(),
                        resources.gpus(),
                        ownCores ? Cores.detect(countHyperthreads) : Cores.SHARED,
                        jobEnvironment(server, socketPath)),
                health.settings(),
                vms.settings(),
                leases.settings(JobOptions.supervisor(), server.host()),
                power.checked(),
                new Sleeper(power.sleepCommand),
                endsWork());
    }

    private static Map<String, String> jobEnvironment(ControlPlane server, @Nullable Path socketPath) {
        Map<String, String> variables = new HashMap<>(Map.of(JobSettings.HOST_VARIABLE, server.host()));
        if (socketPath != null) {
            variables.put(AgentProtocol.SOCKET_VARIABLE, socketPath.toString());
        }
        return variables;
    }

    private Resources capacity(Processors processors) {
        Resources capacity = new Resources(
                        cpus != null ? Cpus.of(cpus) : Hardware.cpus(processors, countHyperthreads),
                        memory != null ? Sizes.parse(memory) : Hardware.memoryForWork(Hardware.memoryBytes()),
                        0)
                .plus(resources.counts(jobs.tmpDir));
        require(capacity.cpus().millis() >= 0, "--cpus is negative.", "Give 0 or more.");
        require(capacity.memoryBytes() > 0, "--memory is zero.", "Give a size like 16G.");

        return capacity;
    }
}

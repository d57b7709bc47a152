package dev.drover.protocol.api.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Json;
import dev.drover.protocol.Resources;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.Notices;
import dev.drover.protocol.api.lockspace.LeaseUse;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What to run, as the user asked for it. {@link #checked} refuses a bad one and fills in the defaults.
 *
 * @param memoryBytes reserved and enforced; a job that names none reserves none and has no limit
 * @param stdout relative to {@code workDir}; when absent, the agent keeps the output for {@code job logs}
 * @param stderr when absent, it goes where {@code stdout} goes
 * @param nodes how many hosts it needs at once, each with {@code cpus}, {@code memoryBytes} and {@code gpus}
 * @param priority orders its owner's own jobs in one queue, the highest first
 * @param retries how often it is run again after it fails, first after {@code retryDelaySeconds} and then twice as late each time
 * @param requirements a ClassAd expression that its hosts must make true; of those, the highest by {@code rank} are chosen
 * @param interactive it runs on a terminal, to which its owner attaches
 * @param stdin a file, relative to {@code workDir}; when absent, the job reads nothing
 * @param rerunOnSilence a rerunnable job is queued again as soon as its host is down, though its first copy may still run
 *     there. When absent it is so only for a job with no {@code origin}, since other systems' files are rerunnable unasked
 * @param umask in octal, such as {@code 022}. The CLI gives its caller's; when absent it is 077
 * @param limits the CLI gives its caller's
 * @param exclusive it has all the CPUs and GPUs of each of its hosts
 * @param append its output files are added to, and not emptied
 * @param stopSignal what asks it to stop, in place of TERM
 * @param group the Unix group of the files that it makes, which must be one of its owner's
 * @param eventLog an existing file, to which its host adds its start and its end as HTCondor would
 * @param onExitHold a ClassAd expression. If it is true when the job exits, the job is held
 * @param onExitRemove another. If it is false, the job is run again
 * @param account what it is charged to. When absent, it is its owner's default account
 * @param resources what it takes on each host besides, by name: {@code scratch} in bytes, {@code gpu:TYPE}, or a site's own.
 *     A name that is a pool's is moved to {@code pools}
 * @param pools what it takes from pools such as licences, once for the whole job
 * @param reservation it runs only on that reservation's hosts, and starts only in its time
 * @param qos a second queue, which gives it its priority. It must keep to the limits of both
 * @param first an operator has put it ahead of all other work
 * @param container a SIF file, {@code oci-archive:FILE} or {@code docker://IMAGE}, in which it runs */
@RecordBuilder
public record JobSpec(
        @Nullable String name,
        @Nullable List<String> command,
        @Nullable String script,
        @Nullable List<String> args,
        @Nullable String queue,
        @Nullable Cpus cpus,
        @Nullable Long memoryBytes,
        @Nullable Integer gpus,
        @Nullable Integer nodes,
        @Nullable Long walltimeSeconds,
        @Nullable ArraySpec array,
        @Nullable Map<String, String> env,
        @Nullable String workDir,
        @Nullable String stdout,
        @Nullable String stderr,
        boolean held,
        boolean rerunnable,
        @Nullable List<LeaseUse> leases,
        @Nullable Integer priority,
        @Nullable Instant notBefore,
        @Nullable List<DependencySpec> dependencies,
        @Nullable Integer retries,
        @Nullable Long retryDelaySeconds,
        @Nullable String requirements,
        @Nullable String rank,
        @Nullable Boolean interactive,
        @Nullable String stdin,
        @Nullable Origin origin,
        @Nullable Transfer transfer,
        @Nullable Boolean rerunOnSilence,
        @Nullable String umask,
        @Nullable ProcessLimits limits,
        @Nullable Tasks tasks,
        @Nullable Boolean exclusive,
        @Nullable Boolean append,
        @Nullable TimeSignal signal,
        @Nullable String stopSignal,
        @Nullable String group,
        @Nullable String eventLog,
        @Nullable String onExitHold,
        @Nullable String onExitRemove,
        @Nullable String account,
        @Nullable Map<String, Long> resources,
        @Nullable Map<String, Long> pools,
        @Nullable String reservation,
        @Nullable String qos,
        @Nullable Boolean first,
        @Nullable String container,
        @Nullable Notices notices) {
    public static final String DEFAULT_QUEUE = "default";
    public static final int MOST_DEPENDENCIES = 1000;
    private static final long KEEPER_EXTRA_SECONDS = 300;

    private static final long TEN_YEARS = Duration.ofDays(3650).toSeconds();

    /** In a spec from HTCondor, it stands for the id that the job or the array is about to get. */
    public static final String CLUSTER = "$(Cluster)";

    /** Many jobs from one spec, told apart by their index and by any variations, which go by index. */
    public record ArraySpec(
            ArrayIndices indices,
            @Nullable Integer maxRunning,
            @Nullable Map<Integer, Variation> variations) {
        Map<Integer, Variation> varied() {
            return requireNonNullElse(variations, Map.of());
        }
    }

    public JobSpec checked() {
        checkProgram();
        checkSurroundings();
        Checks.name(name);
        Checks.cpus(cpus);
        LeaseUse.check(leases);
        Checks.range("memoryBytes", memoryBytes, 1, Checks.MOST_BYTES);
        Checks.range("gpus", gpus, 0, 1024);
        Checks.range("walltimeSeconds", walltimeSeconds, 1, TEN_YEARS);
        checkScheduling();
        checkSharing();
        if (array != null) {
            Checks.require(array.indices() != null, "array has no indices.", "Give them as text, such as \"1-100\".");
            Checks.range("array.maxRunning", array.maxRunning(), 1, ArrayIndices.MOST_MEMBERS);
            array.varied().forEach((index, variation) -> {
                Checks.require(
                        variation != null && array.indices().contains(index),
                        "array.variations has " + index + ", which is null or no member's index.",
                        "Leave it out.");
                member(index).checked();
            });
            // Each other system has rules of its own for an array's files.
            if (origin == null) {
                checkOwnFile("stdout", stdout, array.indices());
                checkOwnFile("stderr", stderr, array.indices());
            }
        }
        // With classic Mac line ends a shell would read the whole script as its first line, a comment, and succeed.
        String text = script == null || script.contains("\n") ? script : script.replace('\r', '\n');
        return JobSpecBuilder.builder(this)
                .script(text)
                .cpus(needs().cpus())
                .gpus(needs().gpus() == 0 ? gpus : Integer.valueOf(needs().gpus()))
                .build();
    }

    public List<LeaseUse> leaseUses() {
        return requireNonNullElse(leases, List.of());
    }

    public JobSpec holding(List<LeaseUse> found) {
        return JobSpecBuilder.builder(this).leases(found).build();
    }

    /** Its owner or an operator has accepted two copies at once. That would break a lease, or overdraw a pool. */
    public boolean mayRunTwiceAtOnce() {
        return rerunnable
                && requireNonNullElse(rerunOnSilence, origin == null)
                && leaseUses().isEmpty()
                && pools == null;
    }

    public String queueName() {
        return requireNonNullElse(queue, DEFAULT_QUEUE);
    }

    /** With {@code tasks}, the least. */
    public int nodeCount() {
        return Math.min(requireNonNullElse(nodes, 1), tasks == null ? Integer.MAX_VALUE : tasks.count());
    }

    public boolean mayHaveSeveralHosts() {
        return (tasks == null ? nodeCount() : tasks.mostNodes()) > 1;
    }

    /** As one of so many hosts is to run it. */
    public JobSpec on(Resources share, int hosts) {
        return tasks == null && share.equals(needs())
                ? this
                : JobSpecBuilder.builder(this)
                        .cpus(share.cpus())
                        .memoryBytes(memoryBytes == null ? null : share.memoryBytes())
                        .gpus(share.gpus())
                        .resources(share.named())
                        .nodes(hosts)
                        .tasks(null)
                        .build();
    }

    /** For a Slurm array, whose members get the numbers from this one on. */
    public JobSpec withFirstNumber(@Nullable Long number) {
        return origin == null || Objects.equals(number, origin.number())
                ? this
                : JobSpecBuilder.builder(this).origin(origin.numbered(number)).build();
    }

    public List<DependencySpec> awaited() {
        return requireNonNullElse(dependencies, List.of());
    }

    /** With each dependency's job named by its id. */
    public JobSpec awaiting(List<DependencySpec> found) {
        return JobSpecBuilder.builder(this).dependencies(found).build();
    }

    public JobSpec waitingForNothing() {
        return JobSpecBuilder.builder(this)
                .held(false)
                .dependencies(null)
                .notBefore(null)
                .build();
    }

    public JobSpec limitedTo(long seconds) {
        return JobSpecBuilder.builder(this).walltimeSeconds(seconds).build();
    }

    public JobSpec reserving(long bytes) {
        return JobSpecBuilder.builder(this)
                .memoryBytes(bytes)
                .tasks(tasks == null ? null : tasks.withMemoryEach(true))
                .build();
    }

    public JobSpec withDefaults(QueueSpec.Size defaults) {
        return JobSpecBuilder.builder(this)
                .cpus(cpus == null ? defaults.cpus() : cpus)
                .memoryBytes(memoryBytes == null ? defaults.memoryBytes() : memoryBytes)
                .gpus(gpus == null ? defaults.gpus() : gpus)
                .nodes(nodes == null ? defaults.nodes() : nodes)
                .walltimeSeconds(walltimeSeconds == null ? defaults.walltimeSeconds() : walltimeSeconds)
                .build();
    }

    /** What holds the slot on each of its hosts but the first, for the processes that it starts there. */
    public JobSpec keeper() {
        return JobSpecBuilder.builder(this)
                .command(List.of("/bin/sleep", "infinity"))
                .script(null)
                .args(null)
                // Or it would empty the files that its system names by default.
                .stdout(origin == null ? null : "/dev/null")
                .stderr(origin == null ? null : "/dev/null")
                .interactive(null)
                .notices(null)
                .transfer(null)
                .stdin(null)
                // It ends with the job. This is only for when no server is there to say so.
                .walltimeSeconds(walltimeSeconds == null ? null : walltimeSeconds + KEEPER_EXTRA_SECONDS)
                .signal(
                        signal == null
                                ? null
                                : new TimeSignal(
                                        signal.signal(), signal.beforeSeconds() + KEEPER_EXTRA_SECONDS, signal.to()))
                .eventLog(null)
                .build();
    }

    /** Without what may hold its owner's secrets. */
    public JobSpec bare() {
        return JobSpecBuilder.builder(this)
                .command(null)
                .script(null)
                .args(null)
                .env(null)
                .workDir(null)
                .limits(null)
                .append(null)
                .signal(null)
                .stopSignal(null)
                .group(null)
                .eventLog(null)
                .onExitHold(null)
                .onExitRemove(null)
                .container(null)
                .notices(null)
                .stdin(null)
                .origin(origin == null ? null : origin.bare())
                .transfer(null)
                .array(array == null ? null : new ArraySpec(array.indices(), array.maxRunning(), null))
                .stdout(null)
                .stderr(null)
                .build();
    }

    public Resources needs() {
        Resources named = new Resources(requireNonNullElse(cpus, Cpus.ONE), requireNonNullElse(memoryBytes, 0L), 0)
                .plus(resources);
        long typed = resources == null
                ? 0
                : named.typedGpus().values().stream().mapToLong(Long::longValue).sum();
        long all = Math.max(typed, requireNonNullElse(gpus, 0));
        return all == 0 ? named : named.plus(Map.of(Resources.GPUS, all));
    }

    /** The spec of one member of this array. */
    public JobSpec member(int index) {
        Variation variation = array == null ? null : array.varied().get(index);
        Long first = origin == null ? null : origin.number();
        JobSpec common = JobSpecBuilder.builder(waitingForNothing())
                .array(null)
                .build()
                .withFirstNumber(
                        first == null || array == null
                                ? null
                                : first + array.indices().placeOf(index));
        return variation == null ? common : variation.applyTo(common);
    }

    /** Its own, and those of its members. */
    public List<Transfer> transfers() {
        Stream<Variation> variations = array == null ? Stream.empty() : array.varied().values().stream();
        return Stream.concat(
                        Stream.ofNullable(transfer), variations.flatMap(member -> Stream.ofNullable(member.transfer())))
                .toList();
    }

    /** With its own id in place of {@link #CLUSTER}. */
    public JobSpec numbered(String id) {
        return origin == null || origin.system() != BatchSystem.HTCONDOR
                ? this
                : Json.read(Json.write(this).replace(CLUSTER, id), JobSpec.class);
    }

    private static void checkOwnFile(String field, @Nullable String path, ArrayIndices indices) {
        Checks.require(
                path == null
                        || indices.size() == 1
                        || path.equals("/dev/null")
                        || path.replace("%%", "").matches("(?s).*%[aj].*"),
                field + " is the same file for every member of the array, so each would overwrite the others.",
                "Put %a (the index) or %j (the id) in it.");
    }

    private void checkScheduling() {
        Checks.label("queue", queueName());
        Checks.range("nodes", nodes, 1, 1000);
        if (tasks != null) {
            tasks.check(requireNonNullElse(nodes, 1));
        }
        if (signal != null) {
            signal.check();
        }
        if (stopSignal != null) {
            new JobSignal(stopSignal, null).number();
        }
        Checks.expression("onExitHold", onExitHold, Checks.LONGEST_EXPRESSION);
        Checks.expression("onExitRemove", onExitRemove, Checks.LONGEST_EXPRESSION);
        Checks.require(
                !mayHaveSeveralHosts() || leaseUses().isEmpty(),
                "A job on several hosts cannot hold a lease, which fences only one of them.",
                "Leave out nodes, or leases.");
        Checks.range("priority", priority, -1024, 1023);
        Checks.range("retries", retries, 0, 100);
        Checks.range("retryDelaySeconds", retryDelaySeconds, 0, 86_400);
        Checks.range(
                "notBefore's year",
                notBefore == null ? null : notBefore.getEpochSecond() / 31_556_952 + 1970,
                1970,
                2200);
        Checks.expression("requirements", requirements, Checks.LONGEST_EXPRESSION);
        Checks.expression("rank", rank, Checks.LONGEST_EXPRESSION);
        Checks.require(
                awaited().size() <= MOST_DEPENDENCIES && awaited().stream().allMatch(Objects::nonNull),
                "dependencies must hold at most " + MOST_DEPENDENCIES + " jobs.",
                "Make those one array, and name that.");
        awaited().forEach(DependencySpec::check);
        Checks.require(
                !Boolean.TRUE.equals(interactive)
                        || (array == null
                                && !rerunnable
                                && retries == null
                                && stdin == null
                                && stdout == null
                                && stderr == null),
                "An interactive job cannot be an array, be run again, or read or write files.",
                "Leave that out.");
    }

    private void checkSharing() {
        Checks.optionalLabel("account", account);
        Checks.optionalLabel("reservation", reservation);
        Checks.optionalLabel("qos", qos);
        Checks.counts("resources", resources);
        Checks.counts("pools", pools);
        Checks.text("container", container);
        Checks.require(
                container == null || (!container.isBlank() && container.length() <= 4096 && !container.startsWith("-")),
                "container is blank, too long or begins with a dash.",
                "Give a SIF file, oci-archive:FILE or docker://IMAGE.");
        if (notices != null) {
            notices.check();
        }
    }

    private void checkProgram() {
        Checks.require(
                (command == null) != (script == null),
                command == null ? "The job has neither command nor script." : "The job has both command and script.",
                "Give exactly one of them.");
        Checks.texts("command", command);
        Checks.texts("args", args);
        Checks.text("script", script);
        Checks.require(
                command == null || (!command.isEmpty() && !command.get(0).isEmpty()),
                "command names no program.",
                "Give the program and then its arguments.");
        Checks.require(script == null || !script.isBlank(), "script is empty.", "Give the script's text.");
        Checks.require(
                command == null || args == null || args.isEmpty(),
                "args goes with script only.",
                "Add the arguments to command.");
    }

    private void checkSurroundings() {
        Checks.variables("env", env);
        Checks.require(
                umask == null || umask.matches("0?[0-7]{1,3}"),
                "umask is not an octal number up to 777.",
                "Give one such as 022.");
        if (limits != null) {
            limits.check();
        }
        if (origin != null) {
            origin.check();
        }
        if (transfer != null) {
            transfer.check();
            Checks.require(
                    workDir != null && !mayHaveSeveralHosts() && !Boolean.TRUE.equals(interactive),
                    "A job with transfer needs a workDir for its outputs, and can be neither interactive nor on several hosts.",
                    "Give it one, or leave transfer out.");
        }
        Checks.text("stdin", stdin);
        Checks.text("group", group);
        Checks.text("eventLog", eventLog);
        Checks.require(
                eventLog == null || eventLog.startsWith("/"),
                "eventLog is not an absolute path.",
                "Start it with '/'.");
        Checks.text("workDir", workDir);
        Checks.text("stdout", stdout);
        Checks.text("stderr", stderr);
        Checks.require(
                workDir == null || workDir.startsWith("/"), "workDir is not an absolute path.", "Start it with '/'.");
        Checks.require(
                !"".equals(stdin) && !"".equals(stdout) && !"".equals(stderr),
                "stdin, stdout or stderr is an empty path.",
                "Name a file, or leave it out.");
    }
}

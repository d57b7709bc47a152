package dev.drover.cli.slurmtools;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.drover.cli.client.Document;
import dev.drover.cli.command.Views;
import dev.drover.protocol.HostList;
import dev.drover.protocol.api.job.ArrayIndices;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.SlurmPaths;
import dev.drover.protocol.api.job.Transfer;
import java.time.Instant;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A job in Slurm's words.
 *
 * @param indices given if this stands for those members of an array, none of which has been placed
 */
record SlurmJob(
        Document job,
        Document spec,
        SlurmState state,
        @Nullable String indices) {
    /** For how long a job that has ended is still shown outside sacct: Slurm's {@code MinJobAge}. */
    static final long KEPT_SECONDS = 300;

    static SlurmJob of(Document job) {
        return new SlurmJob(job, job.object("spec"), SlurmState.of(job), null);
    }

    static SlurmJob ofMembers(Document array, SlurmState state, String indices) {
        return new SlurmJob(
                state == SlurmState.PENDING ? array.without("startedAt") : array.without("startedAt", "reason"),
                array.object("spec"),
                state,
                indices);
    }

    /** A line for each of the members that this stands for, or for those of them that are wanted. */
    List<SlurmJob> eachMember(IntPredicate wanted) {
        if (indices == null) {
            return List.of(this);
        }
        ArrayIndices all = ArrayIndices.parse(spec.object("array").text("indices"));
        return ArrayIndices.parse(indices)
                .from(0)
                .filter(wanted)
                .mapToObj(index -> new SlurmJob(
                        job.with("id", job.text("id") + "." + index),
                        origin().has("number")
                                ? spec.with(
                                        "origin",
                                        origin().with("number", origin().number("number") + all.placeOf(index)))
                                : spec,
                        state,
                        null))
                .toList();
    }

    Document origin() {
        return spec.object("origin");
    }

    /** Its array's id, or its own. */
    String array() {
        int dot = job.text("id").indexOf('.');
        return dot < 0 ? job.text("id") : job.text("id").substring(0, dot);
    }

    /** Absent outside an array. */
    @Nullable
    String index() {
        if (indices != null) {
            Document array = spec.object("array");
            return indices + (array.has("maxRunning") ? "%" + array.text("maxRunning") : "");
        }
        int dot = job.text("id").indexOf('.');
        return dot < 0 ? null : job.text("id").substring(dot + 1);
    }

    String id() {
        return indices != null ? array() + "_[" + index() + "]" : job.text("id").replace('.', '_');
    }

    /** The plain number, which a member has only if its array came from a Slurm script. */
    String number() {
        return indices != null ? array() : requireNonNullElse(origin().find("number"), id());
    }

    /** For the order of ids. Members that wait come after those that have been placed. */
    long place() {
        return indices != null ? Long.MAX_VALUE : Long.parseLong(requireNonNullElse(index(), "0"));
    }

    String name() {
        return spec.has("name")
                ? spec.text("name")
                : spec.list("command", String.class).stream()
                        .findFirst()
                        .map(Transfer::lastName)
                        .orElse("job");
    }

    String owner() {
        return job.text("owner");
    }

    String partition() {
        return requireNonNullElse(spec.find("queue"), JobSpec.DEFAULT_QUEUE);
    }

    /** Where there are no accounts, the one that its file named. */
    String account() {
        return requireNonNullElse(spec.find("account"), origin().text("account"));
    }

    String qos() {
        return requireNonNullElse(spec.find("qos"), "normal");
    }

    String licences() {
        return spec.object("pools").fields().entrySet().stream()
                .map(pool -> pool.getKey() + ":" + pool.getValue())
                .collect(Collectors.joining(","));
    }

    boolean isAllocation() {
        return origin().is("allocation");
    }

    boolean isHeld() {
        return state == SlurmState.PENDING
                && (job.text("state").equals("held") || job.text("reason").equals("the rest of its members are held"));
    }

    long priority() {
        return isHeld() ? 0 : spec.is("first") ? 1_000_000 : 1025 + spec.number("priority");
    }

    /** Another user's job comes without its reason, and is judged by its spec. */
    String reason() {
        String words = job.text("reason");
        if (state != SlurmState.PENDING) {
            return switch (state) {
                case FAILED -> job.has("startedAt") ? "NonZeroExitCode" : "JobLaunchFailure";
                case TIMEOUT -> "TimeLimit";
                case OUT_OF_MEMORY -> "OutOfMemory";
                case NODE_FAIL -> "NodeDown";
                default -> words.contains("can never be met") ? "DependencyNeverSatisfied" : "None";
            };
        } else if (isHeld()) {
            return "JobHeldUser";
        } else if ((words.isEmpty() && !job.has("counts"))
                ? spec.has("dependencies")
                : words.startsWith("waiting for job ")) {
            return "Dependency";
        } else if (words.startsWith("it may not start before")
                || (spec.has("notBefore")
                        && requireNonNull(spec.time("notBefore")).isAfter(Instant.now()))) {
            return "BeginTime";
        } else if (isAtItsArraysLimit()) {
            return "JobArrayTaskLimit";
        } else if (words.contains(" of the resource ")) {
            return "Licenses";
        } else if (words.contains("budget")) {
            return "AssocGrpBillingMinutes";
        } else if (words.startsWith("its reservation")) {
            return "Reservation";
        } else if (words.contains(" for the maintenance ")) {
            return "ReqNodeNotAvail, Reserved for maintenance";
        } else if (words.contains(" for the reservation ")) {
            return "ReqNodeNotAvail, May be reserved for other job";
        } else if (words.startsWith("the account ") && words.contains(" may have at most ")) {
            return words.contains("jobs running")
                    ? "AssocGrpJobsLimit"
                    : words.contains("memory")
                            ? "AssocGrpMemLimit"
                            : words.contains("GPUs") ? "AssocGrpGRES" : "AssocGrpCpuLimit";
        } else if (words.startsWith("the queue ") && words.contains(" may have at most ")) {
            return "QOSGrpJobsLimit";
        } else if (words.contains(" may have at most ") && words.contains("GPUs")) {
            return "QOSMaxGRESPerUser";
        } else if (words.contains(" may have at most ")) {
            return words.contains("jobs running")
                    ? "QOSMaxJobsPerUserLimit"
                    : words.contains("memory") ? "QOSMaxMemoryPerUser" : "QOSMaxCpuPerUserLimit";
        } else if (words.contains("is reserved for")) {
            return "Priority";
        } else if (words.contains("not up") || words.contains("by their owners")) {
            return "ReqNodeNotAvail";
        }
        return words.startsWith("no host")
                        || words.startsWith("each host")
                        || words.startsWith("it needs")
                        || words.contains("do not fit")
                ? "BadConstraints"
                : words.contains("paused") ? "PartitionDown" : "Resources";
    }

    private boolean isAtItsArraysLimit() {
        Document counts = job.object("counts");
        Document array = spec.object("array");
        return array.has("maxRunning")
                && counts.number("starting")
                                + counts.number("running")
                                + counts.number("suspended")
                                + counts.number("stopping")
                        >= array.number("maxRunning");
    }

    /** Whether it waits, or was waiting when it was cancelled, for something other than room. */
    boolean wasNeverEligible() {
        return state == SlurmState.PENDING
                ? List.of("JobHeldUser", "Dependency", "BeginTime", "JobArrayTaskLimit")
                        .contains(reason())
                : !job.has("startedAt") && state == SlurmState.CANCELLED && spec.is("held");
    }

    String dependency() {
        return !reason().equals("Dependency")
                ? Spelling.NULL
                : spec.list("dependencies", Document.class).stream()
                        .map(on -> on.text("type") + ":" + on.text("job").replace('.', '_') + "(unfulfilled)")
                        .collect(Collectors.joining(","));
    }

    private List<Document> shares() {
        return job.list("shares", Document.class);
    }

    List<String> hosts() {
        if (job.has("shares")) {
            return shares().stream().map(share -> share.text("host")).toList();
        }
        return job.has("hosts")
                ? job.list("hosts", String.class)
                : job.has("host") ? List.of(job.text("host")) : List.of();
    }

    String hostList() {
        return HostList.compress(hosts());
    }

    /** Those that it has, or else the least that it asks for. */
    long nodes() {
        return Math.max(1, job.has("shares") ? shares().size() : spec.number("nodes"));
    }

    long tasks() {
        return origin().has("tasks") ? origin().number("tasks") : parts();
    }

    long cpusPerTask() {
        return Math.max(1, origin().number("cpusPerTask"));
    }

    private long parts() {
        return spec.has("tasks") ? spec.object("tasks").number("count") : nodes();
    }

    long askedCpus() {
        return Math.max(1, (long) Math.ceil(spec.real("cpus"))) * parts();
    }

    long askedMemory() {
        return spec.number("memoryBytes") * (spec.object("tasks").is("memoryEach") ? parts() : nodes());
    }

    long cpus() {
        return job.has("shares") ? sum("cpus", shares()) : askedCpus();
    }

    long gpus() {
        return job.has("shares")
                ? sum("gpus", shares())
                : spec.number("gpus") * (spec.object("tasks").is("gpusEach") ? parts() : nodes());
    }

    /** On its first host, where its script runs. */
    long ofFirstHost(String resource) {
        return job.has("shares") ? sum(resource, shares().subList(0, 1)) : (long) Math.ceil(spec.real(resource));
    }

    private static long sum(String resource, List<Document> shares) {
        return shares.stream()
                .mapToLong(share -> (long) Math.ceil(share.object("resources").real(resource)))
                .sum();
    }

    /** For each CPU if it was asked for so, and else for each host. */
    long leastMemory() {
        return origin().has("memoryPerCpuBytes") ? origin().number("memoryPerCpuBytes") : spec.number("memoryBytes");
    }

    String resources() {
        return "cpu=" + cpus() + (askedMemory() == 0 ? "" : ",mem=" + Spelling.size(askedMemory(), null)) + ",node="
                + nodes() + ",billing=" + cpus() + (gpus() == 0 ? "" : ",gres/gpu=" + gpus());
    }

    long elapsed() {
        return Math.max(0, secondsBetween(job.time("startedAt"), job.time("finishedAt")) - suspended());
    }

    long suspended() {
        return Math.round(Views.suspendedSeconds(job));
    }

    static long secondsBetween(@Nullable Instant start, @Nullable Instant end) {
        return start == null
                ? 0
                : Math.max(0, requireNonNullElseGet(end, Instant::now).getEpochSecond() - start.getEpochSecond());
    }

    /** When it ended, or will at the latest. */
    @Nullable
    Instant end() {
        Instant start = job.time("startedAt");
        return job.has("finishedAt") || start == null || !spec.has("walltimeSeconds")
                ? job.time("finishedAt")
                : start.plusSeconds(spec.number("walltimeSeconds") + suspended());
    }

    String limit(LongFunction<String> spelling) {
        return spec.has("walltimeSeconds") ? spelling.apply(spec.number("walltimeSeconds")) : "UNLIMITED";
    }

    /** Of a job or a step. One that failed never shows as 0:0, which tools take for success. */
    static String exitCode(Document ended, boolean failed) {
        return ended.has("signal")
                ? "0:" + ended.text("signal")
                : Math.max(failed ? 1 : 0, ended.number("exitCode")) + ":0";
    }

    String exitCode() {
        return exitCode(job, !state.isLive() && state != SlurmState.COMPLETED && state != SlurmState.CANCELLED);
    }

    String stdout() {
        return inWorkDir(paths().stdout(spec.find("stdout")));
    }

    String stderr() {
        return spec.has("stderr") ? inWorkDir(paths().filledIn(spec.text("stderr"))) : stdout();
    }

    String stdin() {
        return inWorkDir(requireNonNullElse(spec.find("stdin"), "/dev/null"));
    }

    private SlurmPaths paths() {
        return new SlurmPaths(
                number(),
                array(),
                indices == null ? index() : "4294967294",
                requireNonNullElse(job.find("host"), "%N"),
                owner(),
                name());
    }

    /** Only its owner sees its paths, and another system names its files in its own way. */
    private String inWorkDir(String path) {
        return !spec.has("workDir") || !origin().text("system").equals("slurm")
                ? Spelling.NULL
                : path.startsWith("/") ? path : spec.text("workDir") + "/" + path;
    }

    boolean isForgotten() {
        Instant end = job.time("finishedAt");
        return end != null && end.plusSeconds(KEPT_SECONDS).isBefore(Instant.now());
    }
}

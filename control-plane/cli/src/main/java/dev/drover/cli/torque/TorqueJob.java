package dev.drover.cli.torque;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.pbs.TorqueId;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.Transfer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A job in Torque's words. */
record TorqueJob(Document job) {
    /** For how long a job that has ended is listed: Torque's {@code keep_completed}. */
    static final long KEPT_SECONDS = 300;

    Document spec() {
        return job.object("spec");
    }

    String id() {
        return TorqueId.of(job);
    }

    String name() {
        String program = spec().list("command", String.class).stream()
                .findFirst()
                .map(Transfer::lastName)
                .orElse("STDIN");
        String id = job.text("id");
        return requireNonNullElse(spec().find("name"), program)
                + (id.contains(".") ? "-" + id.substring(id.indexOf('.') + 1) : "");
    }

    String queue() {
        return requireNonNullElse(spec().find("queue"), JobSpec.DEFAULT_QUEUE);
    }

    String state() {
        return switch (job.text("state")) {
            case "queued" -> awaitsOthers() ? "H" : awaitsItsTime() ? "W" : "Q";
            case "held" -> "H";
            case "starting", "running" -> "R";
            case "suspended" -> "S";
            case "stopping" -> "E";
            default -> "C";
        };
    }

    /** Another user's job comes without its reason. */
    private boolean awaitsOthers() {
        return job.has("reason") ? job.text("reason").startsWith("waiting for job ") : spec().has("dependencies");
    }

    private boolean awaitsItsTime() {
        Instant earliest = spec().time("notBefore");
        return job.text("reason").startsWith("it may not start before")
                || (earliest != null && earliest.isAfter(Instant.now()));
    }

    boolean isForgotten() {
        Instant end = job.time("finishedAt");
        return end != null && end.plusSeconds(KEPT_SECONDS).isBefore(Instant.now());
    }

    /** As they were asked for, though some may share a host. */
    long nodes() {
        return Math.max(1, spec().has("tasks") ? spec().object("tasks").number("count") : spec().number("nodes"));
    }

    long cpusOnEach() {
        return Math.max(1, (long) Math.ceil(spec().real("cpus")));
    }

    @Nullable
    String memory() {
        return spec().has("memoryBytes")
                ? size(spec().number("memoryBytes")
                        * (spec().has("tasks") && !spec().object("tasks").is("memoryEach")
                                ? Math.max(1, spec().number("nodes"))
                                : nodes()))
                : null;
    }

    @Nullable
    String walltime() {
        return spec().has("walltimeSeconds") ? time(spec().number("walltimeSeconds")) : null;
    }

    @Nullable
    String cpuTime() {
        return job.has("usage") ? time(job.object("usage").number("cpuSeconds")) : null;
    }

    @Nullable
    String elapsed() {
        Instant start = job.time("startedAt");
        return start == null
                ? null
                : time(Math.max(
                        0,
                        Duration.between(start, requireNonNullElse(job.time("finishedAt"), Instant.now()))
                                .toSeconds()));
    }

    /** A slot has no cores of its own, so these only say how many. */
    @Nullable
    String hosts() {
        if (job.has("shares")) {
            return job.list("shares", Document.class).stream()
                    .map(share -> share.text("host") + "/"
                            + range(0, (long)
                                    Math.ceil(share.object("resources").real("cpus"))))
                    .collect(Collectors.joining("+"));
        }
        List<String> hosts = job.has("hosts")
                ? job.list("hosts", String.class)
                : job.has("host") ? List.of(job.text("host")) : List.of();
        return hosts.isEmpty()
                ? null
                : hosts.stream()
                        .map(host -> host + "/" + range(0, cpusOnEach()))
                        .collect(Collectors.joining("+"));
    }

    /** Absent until it has ended. */
    @Nullable
    Long exitStatus() {
        String reason = job.text("reason");
        if (!state().equals("C")) {
            return null;
        } else if (job.has("counts")) {
            return job.text("state").equals("succeeded") ? 0L : 1L;
        } else if (reason.startsWith("out of memory")) {
            return -10L;
        } else if (reason.contains("over walltime")) {
            return -11L;
        } else if (reason.startsWith("cannot write output")) {
            return -9L;
        } else if (job.has("signal")) {
            return 256 + job.number("signal");
        } else if (job.text("state").equals("cancelled") && job.number("exitCode") == 0) {
            return 271L;
        }
        // It may have failed for all that its script exited 0.
        return job.text("state").equals("failed") && job.number("exitCode") == 0 ? -1L : job.number("exitCode");
    }

    static String range(long first, long count) {
        return count == 1 ? Long.toString(first) : first + "-" + (first + count - 1);
    }

    static String time(long seconds) {
        return twoDigits(seconds / 3600) + ":" + twoDigits(seconds / 60 % 60) + ":" + twoDigits(seconds % 60);
    }

    private static String twoDigits(long number) {
        return (number < 10 ? "0" : "") + number;
    }

    /** In the largest unit that it is a whole number of. */
    static String size(long bytes) {
        int power = bytes == 0 ? 0 : Math.min(4, Long.numberOfTrailingZeros(bytes) / 10);
        return (bytes >> (10 * power)) + List.of("b", "kb", "mb", "gb", "tb").get(power);
    }
}

package dev.drover.agent.job.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.host.Counters;
import dev.drover.agent.lease.HeldLeases;
import dev.drover.protocol.Json;
import dev.drover.protocol.RawBytes;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.JobEnd;
import dev.drover.protocol.agent.Report.JobReport;
import dev.drover.protocol.api.job.Step;
import dev.drover.protocol.api.job.Transfer;
import dev.drover.protocol.api.lockspace.LeaseUse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The file of one attempt: {@code NAME=VALUE} fields in UTF-8, each ended by a NUL. The agent writes the plan, and the
 * supervisor appends what happens, so a torn write can cost only the last field.
 */
public final class JobRecord {
    private static final String FORMAT = "drover-job";
    private static final String VERSION = "1";

    private final Map<String, List<String>> fields = new LinkedHashMap<>();

    private JobRecord() {}

    public static JobRecord of(Attempt attempt) {
        return new JobRecord()
                .add(FORMAT, VERSION)
                .add("job", attempt.workload().id())
                .add("attempt", attempt.number())
                .add("slot", attempt.slot())
                .add("claim", attempt.claim());
    }

    /** An attempt that ended with no supervisor to say so. */
    public static JobRecord ended(Attempt attempt, @Nullable String failure, Instant at) {
        return of(attempt).add("failure", failure).add("ended", at.toEpochMilli());
    }

    /** An attempt that the host could not launch. Anyone may read the fault, and only the owner the failure. */
    public static JobRecord failedByHost(Attempt attempt, String fault, String failure, Instant at) {
        return ended(attempt, failure, at).add("hostFault", fault);
    }

    /** An attempt that a stop reached before it was launched. */
    public static JobRecord stopped(Attempt attempt, @Nullable String reason, Instant at) {
        return ended(attempt, reason, at).add("stopped", "yes");
    }

    static JobRecord read(Path file) throws IOException {
        JobRecord record = new JobRecord();
        String text = new String(Files.readAllBytes(file), UTF_8);
        for (int start = 0, end; (end = text.indexOf('\0', start)) >= 0; start = end + 1) {
            String[] field = text.substring(start, end).split("=", 2);
            // Some file systems pad a torn write with NULs, which can leave a name with no value.
            if (field.length == 2 && !field[1].isEmpty()) {
                record.add(field[0], field[1]);
            }
        }
        if (record.has(FORMAT) && !VERSION.equals(record.first(FORMAT))) {
            throw new IOException(file + " was written by a newer Drover. Run that version of the agent.");
        }
        return record;
    }

    /** Adds nothing for null. */
    public JobRecord add(String name, @Nullable Object value) {
        if (value != null) {
            String text = value.toString();
            if (text.indexOf('\0') >= 0) {
                // It would end the field, and let a user's text write the next.
                throw new IllegalArgumentException("its " + name + " holds a NUL");
            }
            fields.computeIfAbsent(name, absent -> new ArrayList<>()).add(text);
        }
        return this;
    }

    public byte[] bytes() {
        StringBuilder text = new StringBuilder();
        fields.forEach((name, values) -> values.forEach(
                value -> text.append(name).append('=').append(value).append('\0')));
        return RawBytes.encode(text.toString());
    }

    public boolean has(String name) {
        return fields.containsKey(name);
    }

    @Nullable
    public String first(String name) {
        return has(name) ? all(name).get(0) : null;
    }

    public List<String> all(String name) {
        return fields.getOrDefault(name, List.of());
    }

    private long number(String name) {
        return Long.parseLong(all(name).get(0));
    }

    /** False for a plan that was cut short, which cannot have been launched. */
    boolean namesAttempt() {
        return has("claim");
    }

    public Attempt attempt() {
        return new Attempt(
                Workload.job(all("job").get(0)), (int) number("attempt"), (int) number("slot"), number("claim"));
    }

    List<Integer> numbers(String name) {
        return all(name).stream().map(Integer::valueOf).toList();
    }

    List<LeaseUse> leases() {
        return all("lease").stream().map(use -> Json.read(use, LeaseUse.class)).toList();
    }

    @Nullable
    public Instant startedAt() {
        return has("started") ? Instant.ofEpochMilli(number("started")) : null;
    }

    @Nullable
    public Boolean frozen() {
        List<String> noted = all("frozen");
        return (noted.isEmpty() || !has("started"))
                ? null
                : noted.get(noted.size() - 1).equals("1");
    }

    public JobReport report() {
        return new JobReport(
                attempt(), startedAt(), has("ended") ? end() : null, null, null, steps(), walltimeSerial());
    }

    /** As it stands while it has a supervisor. */
    public JobReport reportWhileRunning() {
        return new JobReport(attempt(), startedAt(), null, frozen(), first("stepContact"), steps(), walltimeSerial());
    }

    private @Nullable Long walltimeSerial() {
        return all("walltimeSerial").stream()
                .map(Long::valueOf)
                .max(Long::compare)
                .orElse(null);
    }

    private @Nullable List<Step> steps() {
        return has("step") ? StepNotes.read(all("step"), all("node")) : null;
    }

    /** Whatever its processes made of the signals is not its result. One that never ran may be placed again. */
    private JobEnd fencedEnd() {
        String why = requireNonNullElse(first("fencedBecause"), "its host could not keep its leases");
        boolean launched = has("launched");
        String fault = launched ? null : has("fencedBecause") ? first("leaseFault") : why;
        return new JobEnd(
                Instant.ofEpochMilli(number("ended")),
                null,
                null,
                (launched ? HeldLeases.FENCED : "cannot start: ") + why,
                counters().usage(),
                has("stopped"),
                fault);
    }

    private JobEnd end() {
        if (has("fenced")) {
            return fencedEnd();
        }
        Integer signal = has("signal") ? (int) number("signal") : null;
        Integer exitCode = has("exit") ? (int) number("exit") : null;
        if (signal != null) {
            exitCode = 128 + signal;
        }
        Counters counters = counters();
        return new JobEnd(
                Instant.ofEpochMilli(number("ended")),
                exitCode,
                signal,
                // Whatever else went wrong after an interruption followed from it.
                interruption().orElse(failure(exitCode, counters)),
                counters.usage(),
                has("stopped"),
                hostFault(),
                missing());
    }

    private Report.@Nullable Missing missing() {
        String why = has("lacks") ? first("lacks") : first("mayLack");
        return why == null ? null : new Report.Missing(why, has("lacks"));
    }

    /**
     * With no start, a fault has the job placed again. An epilogue's must not: the job may have failed by itself, or a
     * power cut may have lost the note of its start.
     */
    private @Nullable String hostFault() {
        if (has("started")) {
            return first("epilogueFault");
        }
        return interruption().isPresent() ? null : first("hostFault");
    }

    private Optional<String> interruption() {
        return all("failure").stream()
                .filter(failure -> failure.startsWith(JobEnd.interruption("")))
                .findFirst();
    }

    public boolean inHook() {
        return has("epilogueBegun") || (has("prologue") && !has("prologueEnded"));
    }

    public double prologueSeconds() {
        return has("prologueMicros") ? number("prologueMicros") / 1e6 : 0;
    }

    /** Empty until all of the job's processes are gone. */
    public Counters counters() {
        Map<String, String> counted = new HashMap<>();
        all("counted").stream()
                .map(text -> (text + "\n").split("\n", 2))
                .forEach(file -> counted.put(file[0], file[1]));
        return new Counters(counted);
    }

    /** What its supervisor and its hooks had used by the end. */
    public double supervisorSeconds() {
        return has("supervisorMicros") ? number("supervisorMicros") / 1e6 : 0;
    }

    private @Nullable String failure(@Nullable Integer exitCode, Counters counters) {
        List<String> causes = new ArrayList<>();
        if (counters.killedForMemory()) {
            causes.add(
                    has("memoryBytes")
                            ? "out of memory: limit " + Sizes.format(number("memoryBytes"))
                            : "out of memory: the host ran out");
        }
        causes.addAll(all("failure"));
        if (has("outputArchive")
                && has("started")
                && !has("stopped")
                && !has("packed")
                && causes.isEmpty()
                && exitCode != null) {
            causes.add("its output files were lost with its supervisor");
        }
        if (exitCode == null && has("lost")) {
            causes.add(
                    "reboot".equals(first("lost"))
                            ? "lost: the host rebooted while it ran"
                            : "lost: its supervisor was killed");
        }
        if (exitCode != null && exitCode != 0 && counters.refusedAProcess()) {
            causes.add("too many processes: limit " + number("maxProcesses"));
        }
        if (!keptOutputs().isEmpty()) {
            causes.add(Transfer.KEPT + requireNonNullElse(first("host"), "its host") + " in "
                    + String.join(" and ", keptOutputs()));
        }
        return causes.isEmpty() ? null : String.join("; ", causes);
    }

    /** Where the outputs that were not returned are: the job's directory, an archive, or both. */
    public List<String> keptOutputs() {
        return Stream.concat(
                        all("keptIn").stream().reduce((earlier, later) -> later).stream(), all("keptArchive").stream())
                .toList();
    }
}

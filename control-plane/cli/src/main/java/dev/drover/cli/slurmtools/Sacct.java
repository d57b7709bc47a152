package dev.drover.cli.slurmtools;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.client.Request;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.LongOptions;
import dev.drover.cli.slurm.SlurmTimes;
import dev.drover.cli.slurmtools.Columns.Column;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code sacct}. */
final class Sacct {
    static final String OPTIONS =
            "A:accounts= L:allclusters X:allocations a:allusers b:brief delimiter= D:duplicates E:endtime= o:format= fields= e:helpformat j:jobs= l:long local name= noconvert N:nodelist= n:noheader p:parsable P:parsable2 q:qos= r:partition= S:starttime= s:state= T:truncate units= u:user= v:verbose";

    private static final String USUAL = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
    private static final String LONG =
            "JobID,JobIDRaw,JobName,Partition,MaxRSS,AveCPU,NTasks,AllocCPUS,Elapsed,State,ExitCode,ReqMem,ReqTRES,AllocTRES";
    private static final Pattern AGO = Pattern.compile("now-(\\d{1,7})(?:(second|minute|hour|day|week)s?)?");

    private Sacct() {}

    static int run(Invocation call, LongOptions given) {
        if (given.has("helpformat")) {
            AccountingFields.ALL.forEach(field -> call.terminal().println(field.substring(0, field.indexOf('%'))));
            return 0;
        } else if (!given.operands().isEmpty()) {
            throw Failure.failed(
                    "Unknown arguments: " + Checks.shortened(given.operands().get(0)) + ". Put -j before an id.");
        }
        List<Column> columns = columns(given, call.environment());
        String unit = given.has("units")
                ? requireNonNull(given.text("units")).toUpperCase(Locale.ROOT)
                : given.has("noconvert") ? "M" : null;
        Checks.oneOf("--units", unit, "K", "M", "G", "T", "P");
        AccountingFields fields = new AccountingFields(unit);
        // 41.0 is a step, as in Slurm.
        List<String> named = SlurmListing.ids(given.options().stream()
                .filter(option -> option.name().equals("--jobs"))
                .map(Directive::value)
                .toList());
        List<SlurmJob> jobs = jobs(call, given, named, columns);
        Columns table = new Columns(
                columns,
                given.has("parsable") || given.has("parsable2")
                        ? requireNonNullElse(given.text("delimiter"), "|")
                        : null,
                !given.has("parsable2"),
                new StringBuilder());
        if (!given.has("noheader")) {
            table.addHeader();
        }
        for (SlurmJob job : jobs) {
            table.add(field -> fields.of(job, field));
            boolean someSteps = named.stream().anyMatch(id -> id.startsWith(job.id() + "."));
            for (SlurmStep step : given.has("allocations") ? List.<SlurmStep>of() : SlurmStep.of(job)) {
                if (!someSteps || named.contains(job.id() + "." + step.number())) {
                    table.add(field -> fields.of(step, field));
                }
            }
        }
        call.terminal().print(table.text().toString());
        SlurmListing.noteStale(call, "sacct", jobs);
        return 0;
    }

    private static List<SlurmJob> jobs(Invocation call, LongOptions given, List<String> named, List<Column> columns) {
        Instant now = Instant.now();
        Instant from = time(
                given.last("starttime"),
                !named.isEmpty() ? Instant.EPOCH : given.has("state") && !given.has("endtime") ? now : midnight());
        Instant to = time(given.last("endtime"), Instant.MAX);
        List<String> users = given.list("user");
        if (users.isEmpty() && named.isEmpty() && !given.has("allusers")) {
            Document caller = call.client().send(Request.get("whoami"));
            users = caller.text("role").equals("admin") ? users : List.of(caller.text("name"));
        }
        JobFilter filter = JobFilter.of(call.client(), given, users);
        SlurmListing listing = new SlurmListing(
                call.client(),
                Math.max(0, Duration.between(from, now).toSeconds()) + 1,
                columns.stream().noneMatch(column -> AccountingFields.PRIVATE.contains(column.name())),
                true);
        Map<String, SlurmJob> jobs = new LinkedHashMap<>();
        for (SlurmJob job : named.isEmpty()
                ? listing.all(filter.owners(), filter.partitions())
                : named.stream()
                        .map(id -> id.replaceFirst("\\..*", ""))
                        .distinct()
                        .flatMap(id -> listing.named(id).stream())
                        .sorted(new QueueFields(null).order("jobid"))
                        .toList()) {
            Document seen = job.job();
            boolean inTime = !(seen.has("finishedAt")
                            && requireNonNull(seen.time("finishedAt")).isBefore(from))
                    && (to.equals(Instant.MAX)
                            || requireNonNull(seen.time("submittedAt")).isBefore(to.plusSeconds(1)));
            if (inTime && filter.test(job) && (!named.isEmpty() || given.has("state") || !job.wasNeverEligible())) {
                jobs.putIfAbsent(job.id(), job);
            }
        }
        return List.copyOf(jobs.values());
    }

    private static Instant midnight() {
        return LocalDate.now(ZoneId.systemDefault())
                .atStartOfDay(ZoneId.systemDefault())
                .toInstant();
    }

    static Instant time(@Nullable Directive option, Instant otherwise) {
        if (option == null) {
            return otherwise;
        }
        String text = option.value()
                .toLowerCase(Locale.ROOT)
                .strip()
                .replaceFirst("^noon$", "12:00")
                .replaceFirst("^\\d:", "0$0");
        ZonedDateTime now = ZonedDateTime.now(ZoneId.systemDefault());
        Matcher ago = AGO.matcher(text);
        if (ago.matches()) {
            return now.minus(
                            Long.parseLong(ago.group(1)),
                            ChronoUnit.valueOf(
                                    requireNonNullElse(ago.group(2), "second").toUpperCase(Locale.ROOT) + "S"))
                    .toInstant();
        } else if (text.equals("today") || text.equals("midnight")) {
            return midnight();
        }
        // MMDD[YY] and MM/DD[/YY], and a time of today.
        Matcher date = Pattern.compile("(\\d\\d)[/.]?(\\d\\d)(?:[/.]?(\\d\\d))?(?:-(\\d\\d:.*))?")
                .matcher(text);
        String whole = date.matches()
                ? (date.group(3) == null ? Integer.toString(now.getYear()) : "20" + date.group(3)) + "-" + date.group(1)
                        + "-" + date.group(2) + (date.group(4) == null ? "" : "t" + date.group(4))
                : text.matches("\\d\\d:.*") ? now.toLocalDate() + "t" + text : text.replace(' ', 't');
        return SlurmTimes.start(option.part(option.name(), whole), now);
    }

    private static List<Column> columns(LongOptions given, Environment environment) {
        List<String> asked = new ArrayList<>(
                given.has("brief")
                        ? List.of("JobID", "State", "ExitCode")
                        : given.has("long") ? List.of(LONG.split(",")) : List.of());
        asked.addAll(given.list("format", "fields"));
        if (asked.isEmpty()) {
            asked.addAll(List.of(
                    requireNonNullElse(environment.get("SACCT_FORMAT"), USUAL).split(",")));
        }
        return asked.stream()
                .flatMap(item ->
                        item.equalsIgnoreCase("all") ? AccountingFields.ALL.stream() : Stream.of(item.split(" +")))
                .map(item -> Column.of(item, AccountingFields.ALL, "See sacct -e."))
                .toList();
    }
}

package dev.drover.cli.slurmtools;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.scheduler.ReservationCommands;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.slurm.SlurmTimes;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.HostList;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What scontrol does with reservations and licences. */
record SlurmReservations(Invocation call) {
    int create(List<String> words) {
        Settings settings = settings(words);
        ZonedDateTime now = ZonedDateTime.now(ZoneId.systemDefault());
        Instant start = settings.read("start(time)?", time -> SlurmTimes.start(time, now));
        Instant end = settings.read("end(time)?", time -> SlurmTimes.start(time, now));
        Long seconds = settings.read(
                "duration",
                duration -> requireNonNullElse(
                        SlurmTimes.limit(duration), Duration.ofDays(365).toSeconds()));
        if (start == null || (end == null && seconds == null)) {
            throw Failure.failed("A start time and a duration must be given. Add StartTime=now Duration=60.");
        }
        List<String> flags = settings.list("flags?").stream()
                .map(flag -> flag.toLowerCase(Locale.ROOT))
                .toList();
        flags.stream()
                .filter(flag -> !flag.matches("maint(enance)?|daily|weekly|ignore_jobs|magnetic"))
                .findFirst()
                .ifPresent(flag -> {
                    throw new Directive("Flags", flag, 0)
                            .unsupported("Give some of MAINT, DAILY, WEEKLY, IGNORE_JOBS and MAGNETIC.");
                });
        String hosts = settings.read("nodes?", Directive::value);
        List<String> users = settings.list("users?");
        List<String> accounts = settings.list("accounts?");
        String named = settings.read("res.*|name", Directive::value);
        Document spec = Document.empty()
                .with(
                        "name",
                        named != null
                                ? named
                                : Stream.concat(accounts.stream(), users.stream())
                                                .findFirst()
                                                .orElse("reservation") + "_" + start.getEpochSecond())
                .with("start", start.toString())
                .with(
                        "durationSeconds",
                        seconds != null
                                ? seconds
                                : Duration.between(start, requireNonNull(end)).toSeconds())
                .with("allHosts", "all".equalsIgnoreCase(hosts))
                .with("hosts", hosts == null || hosts.equalsIgnoreCase("all") ? null : HostList.expand(hosts))
                .with("cpus", settings.read("core(cnt|count)", count -> count.whole(1, 10_000_000)))
                .with("maintenance", flags.stream().anyMatch(flag -> flag.startsWith("maint")))
                .with("users", users)
                .with("accounts", accounts)
                .with(
                        "repeat",
                        flags.stream()
                                .filter(flag -> flag.matches("daily|weekly"))
                                .findFirst()
                                .orElse(null));
        settings.refuseRest(
                "Give ReservationName, StartTime, Duration or EndTime, Nodes or CoreCnt, Users, Accounts and Flags.");
        call.terminal()
                .println("Reservation created: "
                        + ReservationCommands.post(call, spec).text("name"));
        return 0;
    }

    int delete(List<String> words) {
        Settings settings = settings(words);
        String name = settings.read("res.*", Directive::value);
        if (name == null) {
            throw Failure.failed("Only a reservation can be deleted. Give ReservationName=NAME.");
        }
        call.client().send(Request.delete("reservations", name));
        return 0;
    }

    private static Settings settings(List<String> words) {
        return new Settings(
                words.stream()
                        .filter(word -> !word.matches("(?i)res(ervation)?"))
                        .toList(),
                "ReservationName");
    }

    List<List<String>> reservations(@Nullable String name) {
        List<Document> found = name == null
                ? call.client().list(Request.get("reservations"))
                : List.of(call.client().send(Request.get("reservations", name)));
        List<SlurmNode> nodes = SlurmNode.all(call.client());
        return found.stream()
                .map(reservation -> {
                    Document spec = reservation.object("spec");
                    List<String> hosts = spec.is("allHosts")
                            ? nodes.stream().map(SlurmNode::name).toList()
                            : ReservationCommands.hosts(reservation);
                    long cpus = spec.has("cpus")
                            ? spec.number("cpus")
                            : nodes.stream()
                                    .filter(node -> hosts.contains(node.name()))
                                    .mapToLong(node -> node.total("cpus"))
                                    .sum();
                    String flags = Stream.of(
                                    spec.is("maintenance") ? "MAINT" : "",
                                    spec.text("repeat").toUpperCase(Locale.ROOT),
                                    spec.has("cpus") ? "" : "SPEC_NODES",
                                    spec.is("allHosts") ? "ALL_NODES" : "",
                                    spec.is("maintenance") ? "" : "MAGNETIC")
                            .filter(flag -> !flag.isEmpty())
                            .collect(Collectors.joining(","));
                    return List.of(
                            "ReservationName=" + reservation.text("name") + " StartTime="
                                    + Spelling.time(reservation.time("from"), "") + " EndTime="
                                    + Spelling.time(reservation.time("until"), "") + " Duration="
                                    + Spelling.length(spec.number("durationSeconds")),
                            "Nodes=" + HostList.compress(hosts) + " NodeCnt=" + hosts.size() + " CoreCnt=" + cpus
                                    + " Features=(null) PartitionName=(null) Flags=" + flags,
                            "TRES=cpu=" + cpus,
                            "Users=" + Spelling.orNull(String.join(",", spec.list("users", String.class)))
                                    + " Groups=(null) Accounts="
                                    + Spelling.orNull(String.join(",", spec.list("accounts", String.class)))
                                    + " Licenses=(null) State="
                                    + (reservation.text("state").equals("active") ? "ACTIVE" : "INACTIVE")
                                    + " BurstBuffer=(null) Watts=n/a",
                            "MaxStartDelay=(null)");
                })
                .toList();
    }

    List<List<String>> licences(@Nullable String name) {
        return call.client().list(Request.get("resources")).stream()
                .filter(pool -> pool.has("holders") && (name == null || name.equals(pool.text("name"))))
                .map(pool -> List.of(
                        "LicenseName=" + pool.text("name"),
                        " Total=" + pool.text("count") + " Used=" + pool.text("used") + " Free="
                                + Math.max(0, pool.number("count") - pool.number("used")) + " Reserved=0 Remote=no"))
                .toList();
    }
}

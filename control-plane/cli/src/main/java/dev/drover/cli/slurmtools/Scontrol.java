package dev.drover.cli.slurmtools;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.job.ArrayMembers;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.LongOptions;
import dev.drover.cli.slurm.SlurmTimes;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.protocol.HostList;
import dev.drover.protocol.api.Checks;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code scontrol}. */
record Scontrol(Invocation call, boolean oneLine) {
    static final String OPTIONS = "a:all d:details hide local o:oneliner Q:quiet v:verbose";

    static int run(Invocation call, LongOptions given) {
        List<String> words = given.operands();
        Scontrol command = new Scontrol(call, given.has("oneliner"));
        List<String> rest = words.isEmpty() ? words : words.subList(1, words.size());
        String verb = meant(
                words.isEmpty() ? "" : words.get(0),
                "show",
                "hold",
                "uhold",
                "release",
                "requeue",
                "update",
                "ping",
                "suspend",
                "resume",
                "top",
                "create",
                "delete");
        return switch (verb) {
            case "show" -> command.show(rest);
            case "update" -> command.update(rest);
            case "create" -> new SlurmReservations(call).create(rest);
            case "delete" -> new SlurmReservations(call).delete(rest);
            case "top" ->
                command.onEach(SlurmListing.ids(rest), "alter", Document.empty().with("first", true));
            case "ping" -> {
                call.client().ownName();
                call.terminal().println("Slurmctld(primary) at drover is UP");
                yield 0;
            }
            default ->
                command.onEach(
                        SlurmListing.ids(rest.stream()
                                .map(word -> word.replaceFirst("(?i)^job(id)?=", ""))
                                .toList()),
                        verb.replace("uhold", "hold"),
                        Document.empty());
        };
    }

    /** A beginning will do, and so will a plural. */
    static String meant(String word, String... known) {
        String typed = word.toLowerCase(Locale.ROOT);
        List<String> begun = Stream.of(known)
                .filter(name -> typed.length() > 1 && (name + "s").startsWith(typed))
                .toList();
        if (begun.isEmpty() || (begun.size() > 1 && !begun.get(0).equals(typed))) {
            throw Failure.failed("Invalid keyword '" + Checks.shortened(word) + "'. Give one of: "
                    + String.join(", ", begun.isEmpty() ? List.of(known) : begun) + ".");
        }
        return begun.get(0);
    }

    private int show(List<String> words) {
        String[] what = String.join(" ", words).split("[ =]", 2);
        String name = what.length == 1 ? null : what[1];
        Terminal terminal = call.terminal();
        switch (meant(
                what[0].replaceFirst("(?i)(?<=job)id|(?<=node|partition|reservation|license)name", ""),
                "job",
                "node",
                "partition",
                "config",
                "reservation",
                "license",
                "hostname",
                "hostlist",
                "hostlistsorted")) {
            case "job" -> {
                SlurmListing listing = new SlurmListing(call.client(), SlurmJob.KEPT_SECONDS, false, false);
                List<SlurmJob> jobs = (name == null ? listing.all(List.of(), List.of()) : listing.named(name))
                        .stream().filter(job -> !job.isForgotten()).toList();
                if (jobs.isEmpty() && name != null) {
                    return SlurmCommands.unknownJob(call);
                }
                terminal.print(
                        jobs.isEmpty()
                                ? "No jobs in the system\n"
                                : text(jobs.stream().map(Records::of)));
                SlurmListing.noteStale(call, "scontrol", jobs);
            }
            case "node" -> {
                List<SlurmNode> all = SlurmNode.all(call.client());
                List<Partition> partitions = Partition.all(call.client(), all);
                terminal.print(
                        text(chosen(all, SlurmNode::name, name, "Node").map(node -> Records.of(node, partitions))));
            }
            case "partition" ->
                terminal.print(text(chosen(
                                Partition.all(call.client(), SlurmNode.all(call.client())),
                                Partition::name,
                                name,
                                "Partition")
                        .map(Records::of)));
            case "reservation" -> {
                List<List<String>> found = new SlurmReservations(call).reservations(name);
                terminal.print(found.isEmpty() ? "No reservations in the system\n" : text(found.stream()));
            }
            case "license" -> {
                List<List<String>> found = new SlurmReservations(call).licences(name);
                terminal.print(
                        found.isEmpty()
                                ? "No licenses configured in Slurm.\n"
                                : text(found.stream()).replace("\n\n", "\n"));
            }
            case "config" -> terminal.print(Records.config());
            case "hostname" ->
                terminal.print(hosts(name).stream().map(host -> host + "\n").collect(Collectors.joining()));
            case "hostlist" -> terminal.println(HostList.compress(hosts(name)));
            default ->
                terminal.println(HostList.compress(
                        hosts(name).stream().distinct().sorted(HostList.ORDER).toList()));
        }
        return 0;
    }

    private List<String> hosts(@Nullable String named) {
        String list = named != null ? named : call.environment().get("SLURM_JOB_NODELIST");
        if (list == null) {
            throw Failure.failed("host list is empty. Give one, or run this inside a job.");
        }
        return HostList.expand(list);
    }

    private static <T> Stream<T> chosen(List<T> all, Function<T, String> nameOf, @Nullable String names, String noun) {
        return names == null
                ? all.stream()
                : HostList.expand(names).stream()
                        .map(name -> all.stream()
                                .filter(each -> nameOf.apply(each).equals(name))
                                .findFirst()
                                .orElseThrow(() -> Failure.failed(
                                        noun + " " + Checks.shortened(name) + " not found. See sinfo.")));
    }

    private String text(Stream<List<String>> records) {
        return records.map(lines -> Records.text(lines, oneLine)).collect(Collectors.joining());
    }

    /** Goes on past a refusal. */
    private int onEach(List<String> ids, String verb, Document body) {
        if (ids.isEmpty()) {
            throw Failure.failed("No job is named. Give an id, such as 41.");
        }
        SlurmListing listing = new SlurmListing(call.client(), 0, true, false);
        int status = 0;
        for (String word : ids) {
            // An array is requeued, suspended and resumed member by member.
            List<SlurmJob> members = word.contains("[") || verb.matches("requeue|suspend|resume")
                    ? listing.named(word).stream()
                            .filter(job -> job.indices() == null
                                    && (verb.equals("requeue") || job.state().isLive() || word.contains("_")))
                            .toList()
                    : List.of();
            Set<String> failed = members.stream()
                    .filter(job ->
                            verb.equals("requeue") && job.job().text("state").equals("failed"))
                    .map(SlurmJob::id)
                    .collect(Collectors.toSet());
            for (String id : members.isEmpty()
                    ? List.of(word)
                    : members.stream().map(SlurmJob::id).toList()) {
                Request request = Request.post("jobs", id, verb).query("failed", failed.contains(id) ? true : null);
                status |= SlurmCommands.told(call, "scontrol", () -> {
                    var unused = verb.equals("alter")
                            ? ArrayMembers.alter(call.client(), id, body)
                            : call.client().send(request);
                    return 0;
                });
            }
        }
        return status;
    }

    private int update(List<String> words) {
        Map<String, Directive> settings = new LinkedHashMap<>();
        for (int i = 0; i < words.size(); i++) {
            String[] pair = words.get(i)
                    .replaceFirst("(?i)^(timelimit)([+-])=", "$1=$2")
                    .split("=", 2);
            Directive setting =
                    new Directive(pair[0], pair.length == 2 ? pair[1] : i + 1 < words.size() ? words.get(++i) : "", 0);
            settings.put(
                    pair[0].toLowerCase(Locale.ROOT)
                            .replaceFirst("^job$", "jobid")
                            .replaceFirst("^node$", "nodename"),
                    setting);
        }
        Directive jobs = settings.remove("jobid");
        if (jobs == null && settings.keySet().stream().anyMatch(key -> key.startsWith("res"))) {
            throw Failure.failed("A reservation cannot be updated. Delete it, and create it again.");
        }
        Directive hosts = jobs == null ? settings.remove("nodename") : null;
        if ((jobs == null && hosts == null) || settings.isEmpty()) {
            throw Failure.failed("Nothing is to be updated. Give JobId=ID or NodeName=HOSTS, and then the settings.");
        } else if (jobs == null) {
            return updateHosts(HostList.expand(requireNonNull(hosts).value()), settings);
        }
        Document change = Document.empty();
        String job = jobs.value();
        settings.computeIfPresent(
                "timelimit", (same, limit) -> limit.value().matches("[+-].*") ? relative(job, limit) : limit);
        for (Map.Entry<String, Directive> setting : settings.entrySet()) {
            change = changed(change, setting.getKey(), setting.getValue());
        }
        return onEach(SlurmListing.ids(List.of(jobs.value())), "alter", change);
    }

    /** So much more or less than the job has, in minutes. */
    private Directive relative(String job, Directive limit) {
        Document spec = call.client().send(Request.get("jobs", job)).object("spec");
        long change = requireNonNullElse(
                SlurmTimes.limit(limit.part(limit.name(), limit.value().substring(1))), 0L);
        long seconds = spec.number("walltimeSeconds") + (limit.value().startsWith("-") ? -change : change);
        if (!spec.has("walltimeSeconds") || seconds <= 0) {
            throw limit.invalid("The job has no limit, or none would be left. Give the whole limit.");
        }
        return limit.part(limit.name(), Long.toString((seconds + 59) / 60));
    }

    private static Document changed(Document change, String key, Directive setting) {
        return switch (key) {
            case "name", "jobname" -> change.with("name", setting.value());
            case "partition" -> change.with("queue", setting.value());
            case "timelimit" ->
                change.with(
                        "walltimeSeconds",
                        Optional.ofNullable(SlurmTimes.limit(setting))
                                .orElseThrow(() -> setting.unsupported("Give a limit, of up to ten years.")));
            case "starttime", "eligibletime" ->
                change.with(
                        "notBefore",
                        SlurmTimes.start(setting, ZonedDateTime.now(ZoneId.systemDefault()))
                                .toString());
            case "nice" ->
                change.with(
                        "priority",
                        Math.max(-1024, Math.min(1023, -setting.whole(-Integer.MAX_VALUE, Integer.MAX_VALUE))));
            case "numnodes" -> change.with("nodes", setting.whole(1, 1000));
            case "minmemorynode" -> change.with("memoryBytes", setting.whole(1, 1 << 30) << 20);
            case "requeue" -> change.with("rerunnable", setting.whole(0, 1) == 1);
            case "qos" -> change.with(key, setting.value().equals("normal") ? "" : setting.value());
            case "reservationname" -> change.with("reservation", setting.value());
            case "stdout", "stderr", "account", "reservation" -> change.with(key, setting.value());
            default ->
                throw setting.unsupported(
                        "It can change Name, Partition, Account, QOS, ReservationName, TimeLimit, StartTime, Nice, NumNodes, MinMemoryNode, Requeue, StdOut and StdErr.");
        };
    }

    private int updateHosts(List<String> hosts, Map<String, Directive> settings) {
        Directive state = settings.remove("state");
        Directive reason = settings.remove("reason");
        if (!settings.isEmpty()) {
            throw settings.values()
                    .iterator()
                    .next()
                    .unsupported("It can change a host's State and Reason. See drover host label.");
        } else if (state != null && !state.value().matches("(?i)drain|resume|undrain|idle")) {
            throw state.unsupported("Give DRAIN or RESUME.");
        }
        for (String host : hosts) {
            if (state != null) {
                call.client()
                        .send(Request.post("hosts", host, state.value().equalsIgnoreCase("drain") ? "drain" : "resume")
                                .body(Document.empty()));
            }
            call.client()
                    .send(Request.post("hosts", host, "note")
                            .body(Document.empty().with("text", reason == null ? "" : reason.value())));
        }
        return 0;
    }
}

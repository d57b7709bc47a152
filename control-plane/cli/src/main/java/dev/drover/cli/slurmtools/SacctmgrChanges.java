package dev.drover.cli.slurmtools;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.scheduler.AccountCommands;
import dev.drover.cli.reading.Counts;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.slurm.SlurmTimes;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.user.UserList;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What {@code sacctmgr} adds, modifies and deletes. All the words are checked before the first change is sent. */
final class SacctmgrChanges {
    private SacctmgrChanges() {}

    /** The words are the whole command, with its verb and its noun. */
    static void make(Invocation call, String verb, String noun, List<String> words) {
        // A change may name what it is for before its settings, or after them.
        Map<Boolean, List<String>> parts = Map.of(true, new ArrayList<>(), false, new ArrayList<>());
        boolean setting = false;
        for (String word : words.subList(2, words.size())) {
            setting = (word.equalsIgnoreCase("set") && !verb.matches("add|create|delete|remove"))
                    || (setting && !word.equalsIgnoreCase("where"));
            if (!word.matches("(?i)set|where|cluster=drover")) {
                requireNonNull(parts.get(setting)).add(word);
            }
        }
        Settings chosen = new Settings(requireNonNull(parts.get(false)), "Name");
        List<String> names = chosen.list("names?|" + noun + "s?");
        if (names.isEmpty()) {
            throw Failure.failed("No " + noun + " is named. Give Name=NAME.");
        }
        List<Request> requests = verb.matches("delete|remove")
                ? removals(noun, names, chosen, call)
                : verb.matches("add|create")
                        ? additions(noun, names, chosen, call.client())
                        : changes(noun, names, new Settings(requireNonNull(parts.get(true)), "Name"), call.client());
        chosen.refuseRest(
                noun.equals("user")
                        ? "A user's share and QOS hold in all their accounts, so leave it out."
                        : "See docs/slurm.md for what sacctmgr sets.");
        // So that a slip in one name does not leave the change half made.
        words.stream()
                .filter(word -> word.matches("(?i)(default)?accounts?=.*") && noun.equals("user"))
                .flatMap(word -> Values.names(word.split("=", 2)[1]).stream())
                .forEach(account -> call.client().send(Request.get("accounts", account)));
        names.stream()
                .filter(name -> !noun.equals("user") && !verb.matches("add|create"))
                .forEach(name -> call.client().send(Request.get(collection(noun), name)));
        requests.forEach(call.client()::send);
    }

    private static List<Request> additions(String noun, List<String> names, Settings settings, Client client) {
        if (noun.equals("user")) {
            List<String> accounts = settings.list("accounts?");
            List<Request> more = Stream.concat(
                            userChanges(names, settings).stream(), grants(names, settings, client).stream())
                    .toList();
            if (accounts.isEmpty() && more.isEmpty()) {
                throw Failure.failed("No account is named. Give Account=NAME.");
            }
            return Stream.concat(accounts.stream().map(account -> members(account, "add", names)), more.stream())
                    .toList();
        }
        // As in Slurm, a QOS is for nobody until it is granted.
        Document spec = noun.equals("qos") ? queue(settings).with("users", List.of()) : account(settings);
        return names.stream()
                .map(name -> Request.post(collection(noun)).body(spec.with("name", name)))
                .toList();
    }

    private static List<Request> changes(String noun, List<String> names, Settings settings, Client client) {
        Document patch =
                noun.equals("qos") ? queue(settings) : noun.equals("account") ? account(settings) : Document.empty();
        List<Request> requests = noun.equals("user")
                ? userChanges(names, settings)
                : names.stream()
                        .filter(name -> !patch.fields().isEmpty())
                        .map(name ->
                                Request.post(collection(noun), name, "alter").body(patch))
                        .toList();
        List<Request> grants = noun.equals("qos")
                ? List.of()
                : grants(
                        names.stream()
                                .map(name -> noun.equals("user") ? name : UserList.ACCOUNT + name)
                                .toList(),
                        settings,
                        client);
        settings.refuseRest("See docs/slurm.md for what sacctmgr sets.");
        if (requests.isEmpty() && grants.isEmpty()) {
            throw Failure.failed("Nothing is to be modified. Give set and then the settings.");
        }
        return Stream.concat(requests.stream(), grants.stream()).toList();
    }

    /** Adds them to the users of each queue in {@code QOS+=}, and takes them from those in {@code QOS-=}. */
    private static List<Request> grants(List<String> who, Settings settings, Client client) {
        List<Request> requests = new ArrayList<>();
        for (boolean adding : List.of(true, false)) {
            for (String name : settings.list(adding ? "qos\\+?" : "qos-")) {
                Document queue = client.send(Request.get("queues", name)).object("spec");
                if (!queue.has("users") && !adding) {
                    throw Failure.failed(
                            "The QOS " + name + " is open to everyone. List its users with drover queue set --users.");
                }
                List<String> users = Stream.concat(
                                queue.list("users", String.class).stream().filter(user -> !who.contains(user)),
                                adding ? who.stream() : Stream.empty())
                        .toList();
                requests.add(Request.post("queues", name, "alter")
                        .body(Document.empty().with("users", queue.has("users") ? users : null)));
            }
        }
        return requests;
    }

    private static List<Request> removals(String noun, List<String> names, Settings settings, Invocation call) {
        if (!noun.equals("user")) {
            return names.stream()
                    .map(name -> Request.delete(collection(noun), name))
                    .toList();
        }
        List<String> named = settings.list("accounts?");
        return (named.isEmpty()
                        ? call.client().list(Request.get("accounts")).stream()
                                .filter(account ->
                                        !Collections.disjoint(AccountCommands.members(account.object("spec")), names))
                                .map(account -> account.text("name"))
                        : named.stream())
                .map(account -> members(account, "remove", names))
                .toList();
    }

    private static String collection(String noun) {
        return noun.equals("qos") ? "queues" : "accounts";
    }

    private static Request members(String account, String change, List<String> users) {
        return Request.post("accounts", account, "members")
                .body(Document.empty().with(change, users));
    }

    private static List<Request> userChanges(List<String> users, Settings settings) {
        Object share = settings.read("fairshare|shares?", setting -> count(setting, 1));
        return Stream.concat(
                        settings.list("default(account)?").stream()
                                .map(account -> members(account, "defaultFor", users)),
                        users.stream()
                                .filter(user -> share != null)
                                .map(user -> Request.post("quotas", user, "alter")
                                        .body(Document.empty().with("share", share))))
                .toList();
    }

    private static Document account(Settings settings) {
        // Drover keeps neither, and they change nothing.
        settings.take("desc.*");
        settings.take("org.*");
        Settings now = new Settings(settings.list("grptres"), "GrpTRES");
        Settings minutes = new Settings(settings.list("grptres(mins|minutes)"), "GrpTRESMins");
        Document limits = Document.empty()
                .with("cpus", now.read("cpu", setting -> count(setting, 1)))
                .with("gpus", now.read("gres/gpu", setting -> count(setting, 0)))
                .with(
                        "memoryBytes",
                        now.read(
                                "mem",
                                setting -> setting.value().equals("-1")
                                        ? JsonText.NULL
                                        : Counts.read(
                                                setting,
                                                setting.value().matches("\\d+")
                                                        ? setting.value() + "M"
                                                        : setting.value())))
                .with("jobs", settings.read("grpjobs", setting -> count(setting, 0)));
        Object budget = minutes.read(
                "cpu|billing",
                setting -> count(setting, 0) instanceof Long count ? BigDecimal.valueOf(count / 60.0) : JsonText.NULL);
        now.refuseRest("Limit cpu, mem or gres/gpu.");
        minutes.refuseRest("Give the budget as billing=MINUTES.");
        return Document.empty()
                .with(
                        "parent",
                        settings.read(
                                "parent", parent -> parent.value().equals("root") ? JsonText.NULL : parent.value()))
                .with("share", settings.read("fairshare|shares?", setting -> count(setting, 1)))
                .with("budgetHours", budget)
                .with("limits", limits.fields().isEmpty() ? null : limits);
    }

    private static Document queue(Settings settings) {
        Settings ofUser = new Settings(settings.list("maxtres(pu|peruser)"), "MaxTRESPU");
        Object cpus = ofUser.read("cpu", setting -> count(setting, 1));
        ofUser.refuseRest("Limit cpu, or see drover quota set.");
        return Document.empty()
                .with("priority", settings.read("priority", setting -> setting.whole(-1000, 1000)))
                .with("maxRunning", settings.read("grpjobs", setting -> count(setting, 0)))
                .with("maxRunningPerUser", settings.read("maxjobs(pu|peruser)", setting -> count(setting, 0)))
                .with("maxCpusPerUser", cpus)
                .with(
                        "limits",
                        settings.read(
                                "maxwall.*",
                                setting -> Document.empty()
                                        .with(
                                                "walltimeSeconds",
                                                requireNonNullElse(SlurmTimes.limit(setting), JsonText.NULL))));
    }

    /** Minus one takes a limit away. */
    private static Object count(Directive setting, long least) {
        return setting.value().equals("-1") ? JsonText.NULL : setting.whole(least, 1_000_000_000_000L);
    }
}

package dev.drover.cli.slurmtools;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.LongOptions;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** {@code sacctmgr}, for accounts, their users, and queues as QOS. It asks for no confirmation. */
record Sacctmgr(Invocation call, LongOptions given) {
    static final String OPTIONS =
            "s:associations i:immediate n:noheader p:parsable P:parsable2 Q:quiet r:readonly v:verbose";

    private static final List<String> FIELDS = List.of(
            "Account%10 Admin%9 Cluster%10 DefaultAccount%14 Descr%20 FairShare%9 GrpJobs%7 GrpTRES%13 GrpTRESMins%13 MaxJobsPU%9 MaxTRESPU%13 MaxWall%11 Name%10 Org%20 ParentName%10 Partition%10 Priority%10 QOS%20 Share%9 User%10"
                    .split(" "));
    private static final String ASSOCIATION = "Cluster,Account,User,Partition,Share,GrpJobs,GrpTRES,GrpTRESMins";

    static int run(Invocation call, LongOptions given) {
        List<String> words = given.operands();
        if (words.size() < 2) {
            throw Failure.failed("Give a command and what it is for, as in sacctmgr show account.");
        }
        String verb =
                Scontrol.meant(words.get(0), "show", "list", "add", "create", "modify", "update", "delete", "remove");
        String noun = Scontrol.meant(words.get(1), "account", "user", "association", "qos", "cluster");
        if (verb.matches("show|list")) {
            List<String> rest = words.subList(2, words.size()).stream()
                    .filter(word -> !word.matches("(?i)where|tree|cluster=drover"))
                    .toList();
            new Sacctmgr(call, given).show(noun, rest);
            return 0;
        } else if (!noun.matches("account|user|qos") || given.has("readonly")) {
            throw Failure.failed("Only an account, a user or a QOS can be changed, and not with --readonly.");
        }
        SacctmgrChanges.make(call, verb, noun, words);
        return 0;
    }

    private void show(String noun, List<String> words) {
        Settings settings = new Settings(
                words.stream().filter(word -> !word.matches("(?i)withass.*")).toList(), "Name");
        boolean members = given.has("associations")
                || noun.equals("association")
                || words.stream().anyMatch(word -> word.matches("(?i)withass.*"));
        String format = settings.read("format", Directive::value);
        List<String> users = settings.list(noun.equals("user") ? "names?|users?" : "users?");
        List<String> accounts = settings.list(noun.equals("account") ? "names?|accounts?" : "accounts?");
        List<String> names = settings.list("names?");
        settings.refuseRest("Choose by Name, User or Account.");
        List<Map<String, String>> rows = switch (noun) {
            case "cluster" -> List.of(Map.of("Cluster", "drover"));
            case "qos" ->
                call.client().list(Request.get("queues")).stream()
                        .filter(queue -> names.isEmpty() || names.contains(queue.text("name")))
                        .map(queue -> qos(queue.object("spec")))
                        .toList();
            default -> {
                Set<String> seen = new HashSet<>();
                yield Associations.read(call.client()).rows(users).stream()
                        .filter(row -> (accounts.isEmpty() || accounts.contains(row.get("Account")))
                                && (users.isEmpty() || users.contains(row.getOrDefault("User", ""))))
                        .filter(row -> row.containsKey("User")
                                ? members || (noun.equals("user") && seen.add(row.getOrDefault("User", "")))
                                : !noun.equals("user"))
                        .map(row -> {
                            Map<String, String> both = new HashMap<>(row);
                            both.put("FairShare", row.getOrDefault("Share", ""));
                            return both;
                        })
                        .toList();
            }
        };
        call.terminal()
                .print(Columns.table(
                        given,
                        format != null
                                ? format
                                : switch (noun) {
                                    case "cluster" -> "Cluster";
                                    case "qos" -> "Name,Priority,GrpJobs,MaxWall,MaxTRESPU,MaxJobsPU";
                                    case "user" ->
                                        "User,DefaultAccount,Admin" + (members ? ",Cluster,Account,Share" : "");
                                    default -> members ? ASSOCIATION : "Account,Descr,Org";
                                },
                        FIELDS,
                        rows));
    }

    private static Map<String, String> qos(Document queue) {
        return Map.of(
                "Name",
                queue.text("name"),
                "QOS",
                queue.text("name"),
                "Priority",
                Long.toString(queue.number("priority")),
                "GrpJobs",
                queue.text("maxRunning"),
                "MaxJobsPU",
                queue.text("maxRunningPerUser"),
                "MaxTRESPU",
                queue.has("maxCpusPerUser") ? "cpu=" + queue.text("maxCpusPerUser") : "",
                "MaxWall",
                queue.object("limits").has("walltimeSeconds")
                        ? Spelling.length(queue.object("limits").number("walltimeSeconds"))
                        : "");
    }
}

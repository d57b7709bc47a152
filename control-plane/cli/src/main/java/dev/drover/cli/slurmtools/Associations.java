package dev.drover.cli.slurmtools;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.scheduler.AccountCommands;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The accounts as Slurm's associations: a row for each account, and under it one for each member. */
record Associations(Client client, List<Document> accounts) {
    static Associations read(Client client) {
        return new Associations(client, AccountCommands.inTreeOrder(client.list(Request.get("accounts"))));
    }

    /** Those who are members by a group are listed only if they are named, since a group's users cannot be listed. */
    List<Map<String, String>> rows(List<String> users) {
        Map<String, Document> ofUsers = new LinkedHashMap<>();
        users.forEach(user -> ofUsers.put(user, client.send(Request.get("users", user, "accounts"))));
        Map<String, String> shares = new HashMap<>();
        client.list(Request.get("quotas"))
                .forEach(quota -> shares.put(
                        quota.text("user"),
                        requireNonNullElse(quota.object("spec").find("share"), "1")));
        Map<String, String> defaults = new HashMap<>();
        accounts.forEach(account -> account.object("spec")
                .list("members", String.class)
                .forEach(user -> defaults.putIfAbsent(user, account.text("name"))));
        accounts.forEach(account -> account.object("spec")
                .list("defaultFor", String.class)
                .forEach(user -> defaults.put(user, account.text("name"))));
        ofUsers.forEach((user, own) -> defaults.put(user, own.text("defaultAccount")));
        List<Map<String, String>> rows = new ArrayList<>();
        for (Document account : accounts) {
            String name = account.text("name");
            Document spec = account.object("spec");
            Document recent = account.object("use").object("recentHoursByUser");
            rows.add(Map.of(
                    "Cluster",
                    "drover",
                    "Account",
                    name,
                    "Descr",
                    name,
                    "Org",
                    requireNonNullElse(spec.find("parent"), name),
                    "ParentName",
                    requireNonNullElse(spec.find("parent"), "root"),
                    "Share",
                    requireNonNullElse(spec.find("share"), "1"),
                    "GrpJobs",
                    spec.object("limits").text("jobs"),
                    "GrpTRES",
                    limits(spec.object("limits")),
                    "GrpTRESMins",
                    spec.has("budgetHours") ? "billing=" + Math.round(spec.real("budgetHours") * 60) : "",
                    "RawUsage",
                    seconds(account.object("use").real("recentHours"))));
            Stream.of(
                            AccountCommands.members(spec).stream(),
                            recent.fields().keySet().stream(),
                            users.stream()
                                    .filter(user -> requireNonNull(ofUsers.get(user))
                                            .list("accounts", String.class)
                                            .contains(name)))
                    .flatMap(some -> some)
                    .distinct()
                    .sorted()
                    .forEach(user -> rows.add(Map.of(
                            "Cluster",
                            "drover",
                            "Account",
                            name,
                            "User",
                            user,
                            "DefaultAccount",
                            defaults.getOrDefault(user, ""),
                            "Admin",
                            "None",
                            "Share",
                            shares.getOrDefault(user, "1"),
                            "RawUsage",
                            seconds(recent.real(user)))));
        }
        // Whoever has had work in an account and has since left it is no member.
        rows.removeIf(row -> ofUsers.containsKey(row.get("User"))
                && !requireNonNull(ofUsers.get(row.get("User")))
                        .list("accounts", String.class)
                        .contains(row.get("Account")));
        return rows;
    }

    private static String seconds(double hours) {
        return Long.toString(Math.round(hours * 3600));
    }

    private static String limits(Document limits) {
        return Stream.of(
                        limits.has("cpus") ? "cpu=" + limits.text("cpus") : "",
                        limits.has("gpus") ? "gres/gpu=" + limits.text("gpus") : "",
                        limits.has("memoryBytes") ? "mem=" + Spelling.size(limits.number("memoryBytes"), null) : "")
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining(","));
    }
}

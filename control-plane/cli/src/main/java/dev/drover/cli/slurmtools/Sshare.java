package dev.drover.cli.slurmtools;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.reading.LongOptions;
import dev.drover.cli.syntax.Invocation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@code sshare}. */
final class Sshare {
    static final String OPTIONS =
            "A:accounts= a:all o:format= l:long n:noheader p:parsable P:parsable2 u:users= U:Users v:verbose";

    private static final String USUAL = "Account,User,RawShares,NormShares,RawUsage,EffectvUsage,FairShare";
    private static final List<String> FIELDS = List.of(
            "Account%-20 User%10 RawShares%10 NormShares%11 RawUsage%11 NormUsage%11 EffectvUsage%13 FairShare%10 LevelFS%10 GrpTRESMins%30 Cluster%10"
                    .split(" "));

    private final Map<String, List<Map<String, String>>> byParent;
    private final List<Map<String, String>> inTree = new ArrayList<>();
    private final double total;

    private Sshare(List<Map<String, String>> rows) {
        byParent = rows.stream()
                .<Map<String, String>>map(HashMap::new)
                .collect(Collectors.groupingBy(
                        row -> row.containsKey("User") ? "/" + row.get("Account") : "/" + row.get("ParentName")));
        total = sum(below("root"), "RawUsage");
    }

    static int run(Invocation call, LongOptions given) {
        List<String> users = given.has("all")
                ? List.of()
                : given.has("users")
                        ? given.list("users")
                        : List.of(call.client().ownName());
        Sshare tree = new Sshare(Associations.read(call.client()).rows(users));
        tree.weigh("root", 1);
        List<Map<String, String>> ranked = tree.usersInTurn("root").toList();
        for (int place = 0; place < ranked.size(); place++) {
            ranked.get(place).put("FairShare", decimal(1 - (double) place / ranked.size()));
        }
        List<String> accounts = given.list("accounts");
        List<Map<String, String>> shown = new ArrayList<>(
                given.has("Users") || !accounts.isEmpty()
                        ? List.of()
                        : List.of(Map.of(
                                "Account",
                                "root",
                                "NormShares",
                                decimal(0),
                                "RawUsage",
                                Long.toString(Math.round(tree.total)),
                                "EffectvUsage",
                                decimal(1))));
        tree.inTree.stream()
                .filter(row -> row.containsKey("User")
                        ? users.isEmpty() || users.contains(row.get("User"))
                        : !given.has("Users"))
                .filter(row -> accounts.isEmpty() || accounts.contains(row.get("Account")))
                .forEach(row -> {
                    Map<String, String> line = new HashMap<>(row);
                    line.put("Account", (given.has("Users") ? "" : row.get("indent")) + row.get("Account"));
                    shown.add(line);
                });
        call.terminal()
                .print(Columns.table(
                        given,
                        requireNonNullElse(
                                given.text("format"),
                                given.has("long")
                                        ? USUAL.replace("Effectv", "NormUsage,Effectv") + ",LevelFS,GrpTRESMins"
                                        : USUAL),
                        FIELDS,
                        shown));
        return 0;
    }

    private List<Map<String, String>> below(String account) {
        return byParent.getOrDefault("/" + account, List.of());
    }

    private static double number(Map<String, String> row, String field) {
        return Double.parseDouble(row.getOrDefault(field, "0"));
    }

    private static double sum(List<Map<String, String>> rows, String field) {
        return rows.stream().mapToDouble(row -> number(row, field)).sum();
    }

    private static String decimal(double number) {
        return Double.isFinite(number) ? String.format(Locale.ROOT, "%.6f", number) : "inf";
    }

    private static boolean hasMore(Map<String, String> row) {
        // An account of the site's own may be named root.
        return !row.containsKey("User") && !"root".equals(row.get("Account"));
    }

    private void weigh(String account, int depth) {
        double shares = sum(below(account), "Share");
        double usage = sum(below(account), "RawUsage");
        for (Map<String, String> row : below(account)) {
            double used = usage == 0 ? 0 : number(row, "RawUsage") / usage;
            row.putAll(Map.of(
                    "indent",
                    " ".repeat(depth),
                    "RawShares",
                    row.getOrDefault("Share", ""),
                    "NormShares",
                    decimal(number(row, "Share") / shares),
                    "EffectvUsage",
                    decimal(used),
                    "NormUsage",
                    decimal(total == 0 ? 0 : number(row, "RawUsage") / total),
                    "LevelFS",
                    decimal(number(row, "Share") / shares / used)));
            inTree.add(row);
            if (hasMore(row)) {
                weigh(row.getOrDefault("Account", ""), depth + 1);
            }
        }
    }

    /** As the scheduler orders them: at each level, the least use for its share first. */
    private Stream<Map<String, String>> usersInTurn(String account) {
        return below(account).stream()
                .sorted(Comparator.comparingDouble(row -> number(row, "RawUsage") / number(row, "Share")))
                .flatMap(row -> hasMore(row)
                        ? usersInTurn(row.getOrDefault("Account", ""))
                        : Stream.of(row).filter(user -> user.containsKey("User")));
    }
}

package dev.drover.cli.command.host;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.command.Cells;
import dev.drover.cli.terminal.Table;
import dev.drover.cli.terminal.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Policies as tables for people. */
final class PolicyViews {
    private static final int START_WIDTH = 60;

    private PolicyViews() {}

    static Table policies(List<Document> policies) {
        Table table = new Table().row("TARGET", "PRESET", "SET-BY", "AGE", "START");
        for (Document policy : policies) {
            table.row(
                    policy.text("target"),
                    policy.text("preset"),
                    policy.find("setBy"),
                    Cells.age(policy, "setAt"),
                    Text.shortened(
                            requireNonNullElse(policy.object("expressions").find("START"), "true"), START_WIDTH));
        }
        return table;
    }

    /** In the form that {@code policy set --file} reads, so that it can be saved, edited and set again. */
    static String policy(Document policy) {
        List<String> lines = new ArrayList<>();
        lines.add("# Policy " + policy.text("target") + ", from the " + policy.text("preset") + " preset"
                + (policy.has("setBy") ? ", set by " + policy.text("setBy") + " at " + policy.text("setAt") : ""));
        Document expressions = policy.object("expressions");
        if (expressions.fields().isEmpty()) {
            lines.add("# It sets nothing: work may always start, and is never suspended or preempted.");
        }
        for (String name : expressions.fields().keySet()) {
            String text = expressions
                    .text(name)
                    .replaceAll("\\$(?=[$\\w]*\\()", "\\$(DOLLAR)")
                    .replace('\t', ' ');
            if (text.lines().count() > 1) {
                lines.add(name + " @=end");
                lines.addAll(text.lines().toList());
                lines.add("@end");
            } else {
                lines.add(name + " = " + text.strip());
            }
        }
        return lines.stream().map(Text::harmless).collect(Collectors.joining("\n", "", "\n"));
    }
}

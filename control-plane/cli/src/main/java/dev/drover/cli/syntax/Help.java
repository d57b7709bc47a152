package dev.drover.cli.syntax;

import dev.drover.cli.terminal.Table;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Help pages, derived from the command table. */
final class Help {
    private static final int VERBS_A_LINE = 11;

    private Help() {}

    static String overview(List<Command> commands) {
        Map<String, List<Command>> nouns = new LinkedHashMap<>();
        for (Command command : commands) {
            nouns.computeIfAbsent(command.noun(), noun -> new ArrayList<>()).add(command);
        }
        Table table = new Table();
        nouns.forEach((noun, verbs) -> {
            if (verbs.get(0).verb().isEmpty()) {
                table.row("  " + noun, verbs.get(0).summary());
                return;
            }
            List<String> words = Command.wordsAfter(noun, verbs);
            for (int at = 0; at < words.size(); at += VERBS_A_LINE) {
                int end = Math.min(at + VERBS_A_LINE, words.size());
                table.row(
                        at == 0 ? "  " + noun : "",
                        String.join(", ", words.subList(at, end)) + (end < words.size() ? "," : ""));
            }
        });
        return "Drover runs virtual machines and batch jobs on one pool of hosts.\n\n"
                + "Usage: drover COMMAND [OPTION...]\n\nCommands:\n" + table
                + "\nEach command takes --help, and most take -o json. 'drover --version' prints the version.\n"
                + "\nExample:\n  drover up && drover job submit --wait -- echo hello\n";
    }

    static String group(String path, List<Command> verbs) {
        Table table = new Table();
        verbs.forEach(command -> table.row(" " + command.name().substring(path.length()), command.summary()));
        return "Usage: drover " + path + " COMMAND [OPTION...]\n\nCommands:\n" + table + example(verbs.get(0));
    }

    static String command(Command command) {
        Table table = new Table();
        for (Option option : command.allOptions()) {
            String names = (option.letter() == null ? "    " : option.letter() + ", ") + option.name();
            table.row("  " + names + (option.value() == null ? "" : " " + option.value()), option.help());
        }
        return command.summary() + ".\n\nUsage: drover "
                + (command.name() + " [OPTION...] " + command.operands()).strip() + "\n\nOptions:\n" + table
                + example(command);
    }

    private static String example(Command command) {
        return "\nExample:\n  drover " + (command.name() + " " + command.example()).strip() + "\n";
    }
}

package dev.drover.cli.syntax;

import dev.drover.cli.terminal.Table;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Help pages, derived from the command table. */
final class Help {
    private Help() {}

    static String overview(List<Command> commands) {
        Map<String, String> nouns = new LinkedHashMap<>();
        for (Command command : commands) {
            nouns.merge(
                    command.noun(),
                    command.verb().isEmpty() ? command.summary() : command.verb(),
                    (a, b) -> a + ", " + b);
        }
        Table table = new Table();
        nouns.forEach((noun, summary) -> table.row("  " + noun, summary));
        return "Drover runs virtual machines and batch jobs on one pool of hosts.\n\n"
                + "Usage: drover COMMAND [OPTION...]\n\nCommands:\n" + table
                + "\nEach command takes --help and -o json. 'drover --version' prints the version.\n"
                + "\nExample:\n  drover up && drover job submit --wait -- echo hello\n";
    }

    static String noun(List<Command> verbs) {
        Table table = new Table();
        verbs.forEach(command -> table.row("  " + command.verb(), command.summary()));
        return "Usage: drover " + verbs.get(0).noun() + " COMMAND [OPTION...]\n\nCommands:\n" + table
                + example(verbs.get(0));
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

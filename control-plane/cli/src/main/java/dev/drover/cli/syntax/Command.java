package dev.drover.cli.syntax;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * One row of the command table.
 *
 * @param name its words, such as {@code job submit}
 * @param operands as help shows them, which also says how many it takes: one for each word, more after {@code ...},
 *     none needed for a last one in brackets, and any number if it starts with a bracket
 * @param example what follows the name in an example
 * @param foreign it is another system's or another program, and reads its own options: its operands are all its words
 */
public record Command(
        String name,
        String operands,
        String summary,
        String example,
        List<Option> options,
        Action action,
        boolean foreign) {
    /** Does the command's work and returns its exit status. */
    public interface Action {
        int run(Invocation call) throws IOException;
    }

    public static Command of(String usage, String summary, String example, Action action, Option... options) {
        int end = 0;
        while (end < usage.length()
                && (Character.isLowerCase(usage.charAt(end)) || " -".indexOf(usage.charAt(end)) >= 0)) {
            end++;
        }
        return new Command(
                usage.substring(0, end).strip(),
                usage.substring(end),
                summary,
                example,
                List.of(options),
                action,
                false);
    }

    /** Its options are only for its help. */
    public Command asForeign() {
        return new Command(name, operands, summary, example, options, action, true);
    }

    /** What {@code --output} may be. CSV is only for a result that is one table, with a row for each item. */
    List<String> formats() {
        boolean lists =
                name.endsWith(" list") || name.endsWith(" events") || name.equals("usage") || name.equals("audit");
        return lists ? List.of("table", "json", "csv") : List.of("table", "json");
    }

    List<Option> allOptions() {
        List<Option> all = new ArrayList<>(options);
        if (!foreign) {
            all.add(Option.OUTPUT);
            all.add(Option.HELP);
        }
        return all;
    }

    String noun() {
        int space = name.indexOf(' ');
        return space < 0 ? name : name.substring(0, space);
    }

    /** Empty for a command of one word. */
    String verb() {
        return name.substring(noun().length()).strip();
    }

    /** The word of its name that follows {@code path}. */
    String wordAfter(String path) {
        int end = name.indexOf(' ', path.length() + 1);
        return name.substring(path.length(), end < 0 ? name.length() : end).strip();
    }

    static List<String> wordsAfter(String path, List<Command> commands) {
        return commands.stream()
                .map(command -> command.wordAfter(path))
                .distinct()
                .toList();
    }
}

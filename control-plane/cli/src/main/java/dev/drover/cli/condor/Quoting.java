package dev.drover.cli.condor;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Directive;
import dev.drover.protocol.api.Checks;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** HTCondor's two ways of writing arguments and variables: the old, and the new, which is all inside double quotes. */
final class Quoting {
    private Quoting() {}

    static List<String> arguments(Directive setting) {
        String text = setting.value();
        if (text.startsWith("\"")) {
            return quoted(setting);
        } else if (text.replace("\\\"", "").contains("\"")) {
            throw setting.invalid(
                    "It has a stray double quote. Write \\\" for one; or put all of it in double quotes, and group with single ones.");
        }
        return text.isEmpty() ? List.of() : List.of(text.replace("\\\"", "\"").split("\\s+"));
    }

    static Document environment(Directive setting) {
        Map<String, Object> variables = new LinkedHashMap<>();
        for (String item : setting.value().startsWith("\"")
                ? quoted(setting)
                : List.of(setting.value().split(";"))) {
            String[] pair = item.stripLeading().split("=", 2);
            if (pair.length == 2 && !pair[0].isEmpty()) {
                variables.put(pair[0], pair[1]);
            } else if (!item.isBlank()) {
                throw setting.invalid(
                        "'" + Checks.shortened(item) + "' is not NAME=VALUE. Write it like \"A=1 B='x y'\".");
            }
        }
        return new Document(variables);
    }

    private static List<String> quoted(Directive setting) {
        String whole = setting.value();
        if (whole.length() < 2
                || !whole.endsWith("\"")
                || whole.substring(1, whole.length() - 1).replace("\"\"", "").contains("\"")) {
            throw setting.invalid(
                    "Its double quote is not closed at the end. Write \"\" for one inside, and group with single quotes.");
        }
        String text = whole.substring(1, whole.length() - 1).replace("\"\"", "\"");
        List<String> words = new ArrayList<>();
        StringBuilder word = null;
        boolean grouped = false;
        for (int at = 0; at < text.length(); at++) {
            char c = text.charAt(at);
            if (!grouped && Character.isWhitespace(c)) {
                if (word != null) {
                    words.add(word.toString());
                }
                word = null;
                continue;
            }
            word = word == null ? new StringBuilder() : word;
            if (grouped && text.startsWith("''", at)) {
                word.append(text.charAt(at++));
            } else if (c == '\'') {
                grouped = !grouped;
            } else {
                word.append(c);
            }
        }
        if (grouped) {
            throw setting.invalid("A single quote is not closed. Close it, and write '' for one inside a group.");
        } else if (word != null) {
            words.add(word.toString());
        }
        return words;
    }
}

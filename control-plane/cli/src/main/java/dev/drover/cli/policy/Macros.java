package dev.drover.cli.policy;

import static java.util.Objects.requireNonNull;

import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Expands {@code $(NAME)} and {@code $(NAME:default)} as text. A name stands for its last definition, wherever that
 * is, except in a definition of its own, where it stands for the one before.
 */
final class Macros {
    private static final int MOST_CHARACTERS = 1 << 18;
    private static final int MOST_DEPTH = 200;
    private static final Pattern REFERENCE = Pattern.compile("\\$(\\$?[A-Za-z_]*+)\\(");

    private final Map<String, Macro> latest = new LinkedHashMap<>();
    private final Set<String> used = new HashSet<>();
    private final List<Macro> open = new ArrayList<>();
    private final Function<String, String> whyUndefined;
    private int charactersLeft = MOST_CHARACTERS;

    private record Macro(
            int number, Definition definition, @Nullable Macro earlier) {}

    /** {@code whyUndefined} words the refusal of a name that has neither a definition nor a default. */
    Macros(List<Definition> definitions, Function<String, String> whyUndefined) {
        this.whyUndefined = whyUndefined;
        for (int i = 0; i < definitions.size(); i++) {
            String key = Definition.key(definitions.get(i).name());
            latest.put(key, new Macro(i, definitions.get(i), latest.get(key)));
        }
    }

    /** The text of a name that is defined. */
    String expand(String name) {
        return expand(requireNonNull(latest.get(Definition.key(name))), 0);
    }

    /** Whether any expansion so far has read this name. */
    boolean wasUsed(String name) {
        return used.contains(Definition.key(name));
    }

    private String expand(Macro macro, int depth) {
        for (int i = 0; i < open.size(); i++) {
            if (open.get(i).number() == macro.number()) {
                StringJoiner cycle = new StringJoiner(" -> ");
                open.subList(i, open.size())
                        .forEach(step -> cycle.add(step.definition().name()));
                cycle.add(macro.definition().name());
                throw refusal("these macros form a cycle: " + cycle + ". Write one of them out.");
            }
        }
        used.add(Definition.key(macro.definition().name()));
        open.add(macro);
        String text = substitute(macro.definition().value(), macro, depth);
        open.remove(open.size() - 1);
        return text;
    }

    private String substitute(String text, Macro within, int depth) {
        // Charging for what is read, not for what is written, also stops macros that multiply and come to nothing.
        charactersLeft -= text.length();
        if (charactersLeft < 0 || depth > MOST_DEPTH) {
            Definition setting = open.get(0).definition();
            throw setting.refusal("the macros in " + setting.name()
                    + (charactersLeft < 0
                            ? " take the policy past " + MOST_CHARACTERS + " characters."
                            : " nest more than " + MOST_DEPTH + " deep.")
                    + " Simplify them.");
        }
        StringBuilder expanded = new StringBuilder();
        Matcher reference = REFERENCE.matcher(text);
        int done = 0;
        while (reference.find(done)) {
            if (!reference.group(1).isEmpty()) {
                throw refusal(
                        "Drover does not expand " + Checks.shortened(reference.group()) + "). Write its value out.");
            }
            int end = outsideBrackets(text, reference.end(), ')');
            if (end == text.length()) {
                throw refusal("'" + Checks.shortened(text.substring(reference.start())) + "' is not closed. Add a ).");
            }
            expanded.append(text, done, reference.start())
                    .append(lookUp(text.substring(reference.end(), end), within, depth + 1));
            done = end + 1;
        }
        return expanded.append(text, done, text.length()).toString();
    }

    private String lookUp(String reference, Macro within, int depth) {
        int colon = outsideBrackets(reference, 0, ':');
        String name = substitute(reference.substring(0, colon), within, depth).strip();
        Macro macro =
                name.equalsIgnoreCase(within.definition().name()) ? within.earlier() : latest.get(Definition.key(name));
        String value = macro == null ? "" : expand(macro, depth);
        if (value.isEmpty() && colon < reference.length()) {
            return substitute(reference.substring(colon + 1), within, depth);
        } else if (macro == null) {
            throw refusal(whyUndefined.apply(name));
        }
        return value;
    }

    /** Where {@code wanted} first stands outside any brackets opened after {@code from}, or the text's length. */
    private static int outsideBrackets(String text, int from, char wanted) {
        int at = from;
        for (int level = 0; at < text.length() && (level > 0 || text.charAt(at) != wanted); at++) {
            level += text.charAt(at) == '(' ? 1 : text.charAt(at) == ')' ? -1 : 0;
        }
        return at;
    }

    /** Blames the innermost definition that the user wrote. */
    private Failure refusal(String message) {
        int at = open.size() - 1;
        while (at > 0 && Predefined.includes(open.get(at).definition())) {
            at--;
        }
        return open.get(at).definition().refusal(message);
    }
}

package dev.drover.cli.template;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.reading.Fault;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.classad.Expression;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The words of a scheduling expression, read one at a time. */
final class Words {
    private static final Pattern WORD =
            Pattern.compile("\"[^\"]*+\"|[A-Za-z_]\\w*+|\\d++(?:\\.\\d++)?|[<>=!]=|@>|&&|\\|\\||\\S");
    private static final int LONGEST = 4096;
    private static final int DEEPEST = 20;

    private final Attribute attribute;
    private final Deque<String> rest = new ArrayDeque<>();
    private int depth;

    Words(Attribute attribute) {
        this.attribute = attribute;
        if (attribute.text().length() > LONGEST) {
            throw tooLarge();
        }
        WORD.matcher(attribute.text()).results().forEach(word -> rest.add(word.group()));
    }

    /** Empty at the end. */
    String peek() {
        return requireNonNullElse(rest.peek(), "");
    }

    boolean skip(String word) {
        return peek().equals(word) && rest.poll() != null;
    }

    /** The next word if it fits the pattern. */
    @Nullable
    String take(String pattern) {
        return peek().matches(pattern) ? rest.poll() : null;
    }

    @Nullable
    String name() {
        String name = take("[A-Za-z_]\\w*");
        return name == null ? null : name.toUpperCase(Locale.ROOT);
    }

    /** Without leading zeros, which a ClassAd does not allow. */
    @Nullable
    String number() {
        String number = take("\\d{1,18}(\\.\\d{1,18})?");
        return number == null ? null : new BigDecimal(number).toPlainString();
    }

    String nested(Supplier<String> inner) {
        if (++depth > DEEPEST) {
            throw tooLarge();
        }
        String result = inner.get();
        depth--;
        return result;
    }

    /** What follows an opening bracket, with both brackets. */
    String bracketed(Supplier<String> inner) {
        String result = nested(inner);
        if (!skip(")")) {
            throw expected("a )");
        }
        return "(" + result + ")";
    }

    /** The translation, once nothing is left over and the server is sure to take it. */
    String finish(String translation, String operators) {
        if (!rest.isEmpty()) {
            throw expected(operators);
        } else if (translation.length() > LONGEST
                || Expression.syntaxError(translation).isPresent()) {
            throw tooLarge();
        }
        return translation;
    }

    Fault expected(String what) {
        String found = rest.isEmpty()
                ? "ends"
                : peek().equals("\"") ? "has a quote that is never closed" : "has '" + Checks.shortened(peek()) + "'";
        return attribute.refused(
                found + " where " + what + " should be.",
                switch (peek()) {
                    case "==", "<=", ">=" -> "OpenNebula has no ==, <= or >=: use =, < or >.";
                    case "&&", "||" -> "Write & and | singly.";
                    default -> "Correct it, and write each quote inside it as \\\".";
                });
    }

    private Fault tooLarge() {
        return attribute.refused(
                "is too large: at most " + LONGEST + " characters once translated, nested " + DEEPEST + " deep.",
                "Label the hosts, and test the label.");
    }
}

package dev.drover.cli.template;

import dev.drover.cli.reading.Glob;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.classad.Expression;
import dev.drover.protocol.classad.Value;
import java.math.BigDecimal;

/** Translates {@code SCHED_REQUIREMENTS}. Each test comes out true or false, never undefined, so that ! works on it. */
final class Requirements {
    private final Attribute attribute;
    private final Warnings warnings;
    private final Words words;

    private Requirements(Attribute attribute, Warnings warnings) {
        this.attribute = attribute;
        this.warnings = warnings;
        this.words = new Words(attribute);
    }

    static String translate(Attribute attribute, Warnings warnings) {
        Requirements reader = new Requirements(attribute, warnings);
        return reader.words.finish(reader.chain(), "& or |");
    }

    /** OpenNebula's two operators bind alike, from the left, where a ClassAd's "and" binds tighter. */
    private String chain() {
        String chain = term();
        String last = "";
        for (String operator = words.take("[&|]"); operator != null; operator = words.take("[&|]")) {
            chain = ((last.equals("|") && operator.equals("&")) ? "(" + chain + ")" : chain) + " " + operator + operator
                    + " " + term();
            last = operator;
        }
        return chain;
    }

    private String term() {
        if (words.skip("!")) {
            return "!(" + words.nested(this::term) + ")";
        }
        return words.skip("(") ? words.bracketed(this::chain) : test();
    }

    private String test() {
        String name = words.name();
        if (name == null) {
            throw words.expected("an attribute's name");
        }
        String operator = words.take("=|!=|<|>|@>");
        if (operator == null) {
            throw words.expected("one of = != < > @>");
        }
        String builtIn = HostAttributes.builtIn(name, attribute);
        String value = builtIn != null ? builtIn : HostAttributes.label(name, attribute, warnings);
        String text = operator.matches("[<>]") ? null : words.take("(?s)\".*\"|[A-Za-z_]\\w*");
        if (text != null) {
            String matches = matches(value, text.startsWith("\"") ? text.substring(1, text.length() - 1) : text);
            return operator.equals("!=") ? "(" + value + " =!= undefined && !(" + matches + "))" : matches;
        }
        String sign = words.skip("-") ? "-" : "";
        String number = words.number();
        if (number == null) {
            throw words.expected(operator.matches("[<>]") ? "a number" : "a number or a quoted string");
        }
        // A label has one value, so to contain is to equal.
        return "(" + value + " " + (operator.matches("=|@>") ? "==" : operator) + " " + sign + number + ") =?= true";
    }

    /** A label that looks like a number reaches the expression as one, and a fraction does not turn back into its text. */
    private String matches(String value, String glob) {
        if (glob.chars().noneMatch(c -> "*?[\\".indexOf(c) >= 0)) {
            String same = "string(" + value + ") =?= " + Value.of(glob);
            boolean respelt = glob.matches("\\d{1,18}\\.\\d{1,18}|0\\d{1,17}");
            return respelt
                    ? "(" + same + " || (" + value + " == " + new BigDecimal(glob).toPlainString() + ") =?= true)"
                    : same;
        }
        if (glob.matches("[\\d*?]+\\.[\\d*?]+") && !value.equals("TARGET.Machine")) {
            warnings.add(
                    attribute,
                    "matches \"" + Checks.shortened(glob)
                            + "\" against text, but a label such as 22.04 is a number. Compare it with < and >.");
        }
        String search = "regexp(" + Value.of(Glob.toPattern(glob)) + ", string(" + value + "))";
        if (Expression.syntaxError(search).isPresent()
                || !Expression.parse(search).faults().isEmpty()) {
            throw attribute.refused(
                    "has the pattern \"" + Checks.shortened(glob) + "\", which is too long or has a bad [range].",
                    "Correct it.");
        }
        return search + " =?= true";
    }
}

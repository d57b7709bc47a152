package dev.drover.cli.reading;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A shell's pattern as a regular expression for the whole text. */
public final class Glob {
    private static final Pattern PART =
            Pattern.compile("(?s)\\[(?<not>[!^])?+(?<set>]?+(?:\\[:[a-z]++:]|[^]]){0,200}+)]|\\\\?.");
    private static final Pattern MEMBER = Pattern.compile("(?s)\\[:[a-z]++:]|\\\\?.");

    private Glob() {}

    public static String toPattern(String glob) {
        StringBuilder pattern = new StringBuilder("^");
        for (Matcher part = PART.matcher(glob); part.find(); ) {
            if (part.group("set") != null) {
                pattern.append(part.group("not") == null ? "[" : "[^");
                MEMBER.matcher(part.group("set"))
                        .results()
                        .map(member -> member.group())
                        .forEach(member -> pattern.append(
                                member.equals("-") || member.startsWith("[:") ? member : literal(member)));
                pattern.append(']');
            } else {
                pattern.append(
                        switch (part.group()) {
                            case "*" -> ".*";
                            case "?" -> ".";
                            default -> literal(part.group());
                        });
            }
        }
        return pattern.append('$').toString();
    }

    /** One character, which may have a backslash before it. */
    private static String literal(String written) {
        String character = written.length() > 1 && written.startsWith("\\") ? written.substring(1) : written;
        return character.matches("\\p{Punct}") ? "\\" + character : character;
    }
}

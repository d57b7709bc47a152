package dev.drover.protocol.classad;

import java.util.Locale;

/**
 * One word of an expression, and where it starts.
 *
 * @param text as written, but for a string or a name, which has lost its quotes and escapes, and a keyword, which is
 *     a symbol in lower case
 */
record Token(Kind kind, String text, int start) {
    private static final int LONGEST_SHOWN = 40;

    enum Kind {
        INTEGER,
        REAL,
        STRING,
        NAME,
        SYMBOL,
        /** A character that the language has no use for. */
        STRAY,
        END
    }

    boolean is(String symbol) {
        return kind == Kind.SYMBOL && text.equals(symbol);
    }

    String description() {
        return switch (kind) {
            case END -> "the end";
            case STRING -> "a string";
            case STRAY ->
                text.charAt(0) > ' ' && text.charAt(0) <= '~'
                        ? "'" + text + "'"
                        : String.format(Locale.ROOT, "the character U+%04X", text.codePointAt(0));
            default ->
                Quoting.quote(text.length() > LONGEST_SHOWN ? text.substring(0, LONGEST_SHOWN) + "..." : text, '\'');
        };
    }

    /** What to tell someone who wrote this where it cannot stand. */
    String remedy() {
        if (kind == Kind.END) {
            return "Complete the expression.";
        }
        return switch (kind == Kind.STRING ? "" : Ascii.lower(text)) {
            case "=" -> "To compare, write ==.";
            case "and", "or" -> "Write && for and, and || for or.";
            case "“", "”", "‘", "’" -> "Put strings in straight double quotes.";
            case "$" -> "Macros are not expanded here: write the value or an attribute's name.";
            default -> "Correct the expression there.";
        };
    }
}

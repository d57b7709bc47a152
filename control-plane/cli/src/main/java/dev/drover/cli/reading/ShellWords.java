package dev.drover.cli.reading;

import dev.drover.protocol.api.Checks;
import java.util.ArrayList;
import java.util.List;

/** Splits a directive's line as a shell would, but expands nothing. */
public final class ShellWords {
    private ShellWords() {}

    /** A {@code #} that is not quoted starts a comment: anywhere, or else only at the start of a word. */
    public static List<String> split(String text, int line, boolean commentsAnywhere) {
        List<String> words = new ArrayList<>();
        StringBuilder word = null;
        char quote = 0;
        for (int at = 0; at < text.length(); at++) {
            char c = text.charAt(at);
            if (quote == 0 && c == '#' && (word == null || commentsAnywhere)) {
                break;
            } else if (quote == 0 && (Character.isWhitespace(c) || Character.isSpaceChar(c))) {
                if (word != null) {
                    words.add(word.toString());
                }
                word = null;
                continue;
            } else if (quote == 0 && (c == '\u201c' || c == '\u201d')) {
                throw new Fault(line, "There is a typographic quote, as word processors make them. Type a plain one.");
            }
            word = word == null ? new StringBuilder() : word;
            if (c == '\\' && quote != '\'' && at + 1 < text.length()) {
                word.append(text.charAt(++at));
            } else if (quote == 0 && (c == '"' || c == '\'')) {
                quote = c;
            } else if (c == quote) {
                quote = 0;
            } else {
                word.append(c);
            }
        }
        if (quote != 0) {
            throw new Fault(line, "The quote " + quote + " is not closed. Close it on this line.");
        } else if (word != null) {
            words.add(word.toString());
        }
        return words;
    }

    /** Splits at the commas that are not quoted, and drops the quotes. */
    public static List<String> list(String text) {
        List<String> items = new ArrayList<>();
        StringBuilder item = new StringBuilder();
        for (int at = 0; at <= text.length(); at++) {
            char c = at < text.length() ? text.charAt(at) : ',';
            int close = (c == '"' || c == '\'') && (item.isEmpty() || text.charAt(at - 1) == '=')
                    ? text.indexOf(c, at + 1)
                    : -1;
            if (close > 0) {
                item.append(text, at + 1, close);
                at = close;
            } else if (c != ',') {
                item.append(c);
            } else if (!item.isEmpty()) {
                items.add(item.toString());
                item.setLength(0);
            }
        }
        return items;
    }

    /** For a word that stands where an option should. */
    public static void refuseTypographicDash(String word, int line) {
        if (word.matches("(?s)-?[\\u2010-\\u2015\\u2212].*")) {
            throw new Fault(
                    line,
                    "'" + Checks.shortened(word)
                            + "' starts with a typographic dash, as word processors make them. Type a plain hyphen.");
        }
    }
}

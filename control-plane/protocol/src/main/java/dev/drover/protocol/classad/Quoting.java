package dev.drover.protocol.classad;

import java.util.Set;

/** How strings and unusual names are written, so that they read back the same and hold no control character. */
final class Quoting {
    private static final String CONTROLS = "\007\b\f\n\r\t\013";
    private static final String LETTERS = "abfnrtv";
    private static final Set<String> KEYWORDS = Set.of("true", "false", "undefined", "error", "is", "isnt");

    private Quoting() {}

    static String quote(String text, char mark) {
        StringBuilder quoted = new StringBuilder(text.length() + 2).append(mark);
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == mark || c == '\\') {
                quoted.append('\\').append(c);
            } else if (!Character.isISOControl(c)) {
                quoted.append(c);
            } else if (CONTROLS.indexOf(c) >= 0) {
                quoted.append('\\').append(LETTERS.charAt(CONTROLS.indexOf(c)));
            } else {
                quoted.append('\\').append(c >> 6).append((c >> 3) & 7).append(c & 7);
            }
        }
        return quoted.append(mark).toString();
    }

    static boolean isKeyword(String word) {
        return KEYWORDS.contains(Ascii.lower(word));
    }

    static String name(String name) {
        boolean plain = !name.isEmpty()
                && !Ascii.isDigit(name.charAt(0))
                && name.chars().allMatch(Ascii::isNamePart)
                && !isKeyword(name);
        return plain ? name : quote(name, '\'');
    }

    /** Appends what the escape after a backslash stands for, and returns where the escape ends. */
    static int unescape(String text, int start, StringBuilder out) {
        char first = text.charAt(start);
        int limit = start + (first <= '3' ? 3 : 2);
        int end = start;
        while (end < limit && Ascii.at(text, end) >= '0' && Ascii.at(text, end) <= '7') {
            end++;
        }
        if (end > start) {
            out.append((char) Integer.parseInt(text, start, end, 8));
            return end;
        }
        int letter = LETTERS.indexOf(first);
        out.append(letter < 0 ? first : CONTROLS.charAt(letter));
        return start + 1;
    }
}

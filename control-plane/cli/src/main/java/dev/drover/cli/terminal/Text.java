package dev.drover.cli.terminal;

import java.util.HexFormat;

/** Makes anyone's text fit for a terminal. */
public final class Text {
    private Text() {}

    /** Spells out the characters that would move the cursor, break the line or reverse the text. */
    public static String harmless(String text) {
        StringBuilder shown = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '\n') {
                shown.append("\\n");
            } else if (c == '\t') {
                shown.append("\\t");
            } else if (Character.isISOControl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069)) {
                shown.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                shown.append(c);
            }
        }
        return shown.toString();
    }

    public static String shortened(String text, int most) {
        return text.codePointCount(0, text.length()) <= most
                ? text
                : text.substring(0, text.offsetByCodePoints(0, most - 3)) + "...";
    }

    /** A word as it would be typed to a shell. */
    public static String quoted(String word) {
        boolean plain = !word.isEmpty();
        for (int i = 0; plain && i < word.length(); i++) {
            plain = Character.isLetterOrDigit(word.charAt(i)) || "-_./:=,+@%".indexOf(word.charAt(i)) >= 0;
        }
        return plain ? word : "'" + word.replace("'", "'\\''") + "'";
    }

    public static String padded(String text, int width) {
        return text + " ".repeat(Math.max(0, width - width(text)));
    }

    /** The columns that text takes: none for a combining mark, two for East Asian scripts and emoji. */
    public static int width(String text) {
        int width = 0;
        for (int i = 0; i < text.length(); ) {
            int c = text.codePointAt(i);
            i += Character.charCount(c);
            if (c < 0x300 || Character.getType(c) != Character.NON_SPACING_MARK) {
                width += isWide(c) ? 2 : 1;
            }
        }
        return width;
    }

    private static boolean isWide(int c) {
        return (c >= 0x2e80 && c <= 0xd7a3) || (c >= 0xff01 && c <= 0xff60) || (c >= 0x1f300 && c <= 0x3fffd);
    }
}

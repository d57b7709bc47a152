package dev.drover.protocol.classad;

/** The language knows case, digits and blanks only in ASCII, so no locale or Unicode version changes a result. */
final class Ascii {
    private Ascii() {}

    static boolean isDigit(int c) {
        return c >= '0' && c <= '9';
    }

    static boolean isBlank(int c) {
        return c == ' ' || (c >= '\t' && c <= '\r');
    }

    static boolean isNamePart(int c) {
        return isDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    }

    /** The character at an index, or -1 past the end. */
    static int at(String text, int index) {
        return index < text.length() ? text.charAt(index) : -1;
    }

    /** Where the run of digits that starts at {@code from} ends. */
    static int endOfDigits(String text, int from) {
        int end = from;
        while (isDigit(at(text, end))) {
            end++;
        }
        return end;
    }

    static String lower(String text) {
        char[] chars = text.toCharArray();
        for (int i = 0; i < chars.length; i++) {
            chars[i] = lower(chars[i]);
        }
        return new String(chars);
    }

    private static char lower(char c) {
        return c < 0x80 ? Character.toLowerCase(c) : c;
    }

    static String upper(String text) {
        char[] chars = text.toCharArray();
        for (int i = 0; i < chars.length; i++) {
            chars[i] = chars[i] < 0x80 ? Character.toUpperCase(chars[i]) : chars[i];
        }
        return new String(chars);
    }

    static int compareIgnoringCase(String left, String right) {
        for (int i = 0; i < left.length() && i < right.length(); i++) {
            int order = lower(left.charAt(i)) - lower(right.charAt(i));
            if (order != 0) {
                return order;
            }
        }
        return left.length() - right.length();
    }
}

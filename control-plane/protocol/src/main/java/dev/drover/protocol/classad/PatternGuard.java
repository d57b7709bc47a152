package dev.drover.protocol.classad;

import com.google.re2j.PatternSyntaxException;

/**
 * Refuses the patterns that RE2/J cannot compile or run in bounded time and stack. It writes out counted repeats, so
 * nested ones multiply, and it recurses over what it has written. Any other mistake is left for it to find.
 */
final class PatternGuard {
    /** RE2/J loops for ever on the other cases of some letters from here on, even if a range only spans them. */
    private static final char FIRST_UNSAFE_TO_FOLD = '\u1C80';

    // A character weighs 1. These weigh more for the stack that RE2/J takes to get past them.
    private static final int OPERATOR = 4;
    private static final int COPY = 8;
    private static final int GROUP = 12;

    private final String pattern;
    private boolean ignoresCase;
    private int at;

    private PatternGuard(String pattern, boolean ignoresCase) {
        this.pattern = pattern;
        this.ignoresCase = ignoresCase;
    }

    static void check(String pattern, boolean ignoresCase) {
        requireSize(pattern.length());
        PatternGuard guard = new PatternGuard(pattern, ignoresCase);
        guard.sequence(0);
        if (guard.ignoresCase
                && (pattern.contains("\\x{") || pattern.chars().anyMatch(c -> c >= FIRST_UNSAFE_TO_FOLD))) {
            throw new PatternSyntaxException("to ignore case, it must hold no \\x{...} and nothing past U+1C7F");
        }
    }

    /** The written-out size of what follows, to the end of the group. */
    private int sequence(int nesting) {
        if (nesting > Limits.PATTERN_NESTING) {
            throw new PatternSyntaxException("its groups nest more than " + Limits.PATTERN_NESTING + " deep");
        }
        int size = 0;
        int last = 0;
        while (at < pattern.length()) {
            char c = pattern.charAt(at++);
            if (c == ')' && nesting > 0) {
                break;
            }
            int count = c == '{' ? repeatCount() : -1;
            if (count >= 0 || c == '*' || c == '+' || c == '?') {
                int repeated = count < 0 ? last + OPERATOR : Math.max(count, 1) * (last + COPY);
                size += repeated - last;
                last = repeated;
            } else {
                int atom = atom(c, nesting);
                size += atom;
                // Flags and an empty quotation are no atoms: a repeat after them applies to what came before.
                last = atom == 0 ? last : atom;
            }
            requireSize(size);
        }
        return size;
    }

    private int atom(char first, int nesting) {
        if (first == '(') {
            return skipFlags() ? 0 : GROUP + sequence(nesting + 1);
        } else if (first == '[') {
            skipClass();
        } else if (first == '\\' && skip("Q")) {
            int end = pattern.indexOf("\\E", at);
            int length = (end < 0 ? pattern.length() : end) - at;
            at += length + 2;
            return length;
        } else if (first == '\\') {
            boolean anchor = "AzbB".indexOf(Ascii.at(pattern, at)) >= 0;
            skipEscape();
            return anchor ? OPERATOR : 1;
        }
        return "|^$".indexOf(first) >= 0 ? OPERATOR : 1;
    }

    /** Passes the flags that open a group, and tells whether they were all that it held. */
    private boolean skipFlags() {
        if (!skip("?")) {
            return false;
        }
        while ("imsU-".indexOf(Ascii.at(pattern, at)) >= 0) {
            ignoresCase |= pattern.charAt(at++) == 'i';
        }
        return skip(")");
    }

    private void skipClass() {
        skip("^");
        do {
            int namedEnd = pattern.startsWith("[:", at) ? pattern.indexOf(":]", at) : -1;
            if (namedEnd >= 0) {
                at = namedEnd + 2;
            } else if (skipClassMember() && !pattern.startsWith("-]", at) && skip("-")) {
                skipClassMember();
            }
        } while (at < pattern.length() && !skip("]"));
    }

    /** Tells whether it was one character, which may start a range. */
    private boolean skipClassMember() {
        if (!skip("\\")) {
            at += at < pattern.length() ? Character.charCount(pattern.codePointAt(at)) : 0;
            return true;
        }
        boolean single = "dDsSwWpP".indexOf(Ascii.at(pattern, at)) < 0;
        skipEscape();
        return single;
    }

    private void skipEscape() {
        int letter = Ascii.at(pattern, at++);
        if ("pPx".indexOf(letter) >= 0 && skip("{")) {
            at = Math.max(at, pattern.indexOf('}', at) + 1);
        } else if (letter == 'p' || letter == 'P') {
            at++;
        }
    }

    /** The larger count of a repeat, after its opening brace, or -1 if the brace stands for itself. */
    private int repeatCount() {
        int start = at;
        int end = Ascii.endOfDigits(pattern, at);
        int close = Ascii.at(pattern, end) == ',' ? Ascii.endOfDigits(pattern, end + 1) : end;
        if (end == start || Ascii.at(pattern, close) != '}') {
            return -1;
        }
        String count = close > end + 1 ? pattern.substring(end + 1, close) : pattern.substring(start, end);
        if (count.length() > 3 || Integer.parseInt(count) > Limits.PATTERN_REPEAT) {
            throw new PatternSyntaxException("it repeats something more than " + Limits.PATTERN_REPEAT + " times");
        }
        at = close + 1;
        return Integer.parseInt(count);
    }

    private boolean skip(String text) {
        boolean there = pattern.startsWith(text, at);
        at += there ? text.length() : 0;
        return there;
    }

    private static void requireSize(int size) {
        if (size > Limits.PATTERN_SIZE) {
            throw new PatternSyntaxException("it is too large once its repeats are written out");
        }
    }
}

package dev.drover.protocol.classad;

import dev.drover.protocol.Refusal;

/** Why a text is no expression, and where. Lines and columns count from 1, and columns count code points. */
public record SyntaxError(int line, int column, Refusal refusal) {
    /** Unwinds the parser. */
    static final class Found extends RuntimeException {
        private final SyntaxError error;

        Found(String text, int offset, String problem, String remedy) {
            super(problem, null, false, false);
            int lineStart = text.lastIndexOf('\n', offset - 1) + 1;
            int line = 1
                    + (int) text.chars().limit(lineStart).filter(c -> c == '\n').count();
            int column = 1 + text.codePointCount(lineStart, offset);
            boolean severalLines = line > 1 || text.stripTrailing().indexOf('\n') >= 0;
            String place = (severalLines ? "line " + line + ", " : "") + "column " + column;
            this.error = new SyntaxError(
                    line, column, Refusal.invalid("Syntax error at " + place + ": " + problem + ".", remedy));
        }

        SyntaxError error() {
            return error;
        }
    }
}

package dev.drover.protocol.classad;

import dev.drover.protocol.Texts;
import dev.drover.protocol.classad.Token.Kind;
import java.util.List;

/** Cuts an expression into tokens, one at a time, so that the first mistake in the text is the one reported. */
final class Lexer {
    /** A symbol comes before those that it starts with. */
    private static final List<String> SYMBOLS = List.of(
            ">>> =?= =!= == != <= >= << >> && || ?: ( ) { } [ ] . , ; ? : = < > + - * / % & | ^ ! ~".split(" ", -1));

    private final String text;
    private int at;

    Lexer(String text) {
        this.text = text;
        this.at = Texts.isMark(Ascii.at(text, 0)) ? 1 : 0;
    }

    Token next() {
        int previousEnd = at;
        skipBlanksAndComments();
        int start = at;
        int first = peek(0);
        if (first < 0) {
            return new Token(Kind.END, "", previousEnd);
        } else if (Ascii.isDigit(first) || (first == '.' && Ascii.isDigit(peek(1)))) {
            return number();
        } else if (Ascii.isNamePart(first)) {
            return word();
        } else if (first == '"' || first == '\'') {
            return quoted((char) first);
        }
        for (String symbol : SYMBOLS) {
            if (text.startsWith(symbol, at)) {
                at += symbol.length();
                return new Token(Kind.SYMBOL, symbol, start);
            }
        }
        at = text.offsetByCodePoints(at, 1);
        return new Token(Kind.STRAY, text.substring(start, at), start);
    }

    /** Where the unsigned decimal number that starts at {@code start} ends, which is there if there is none. */
    static int endOfNumber(String text, int start) {
        int end = Ascii.endOfDigits(text, start);
        if (Ascii.at(text, end) == '.' && Ascii.isDigit(Ascii.at(text, end + 1))) {
            end = Ascii.endOfDigits(text, end + 1);
        }
        if (end > start && (Ascii.at(text, end) == 'e' || Ascii.at(text, end) == 'E')) {
            int exponent = Ascii.at(text, end + 1) == '+' || Ascii.at(text, end + 1) == '-' ? end + 2 : end + 1;
            if (Ascii.isDigit(Ascii.at(text, exponent))) {
                end = Ascii.endOfDigits(text, exponent);
            }
        }
        return end;
    }

    private int peek(int ahead) {
        return Ascii.at(text, at + ahead);
    }

    private void skipBlanksAndComments() {
        while (true) {
            if (Ascii.isBlank(peek(0))) {
                at++;
            } else if (text.startsWith("//", at)) {
                int end = text.indexOf('\n', at);
                at = end < 0 ? text.length() : end;
            } else if (text.startsWith("/*", at)) {
                int end = text.indexOf("*/", at + 2);
                if (end < 0) {
                    throw new SyntaxError.Found(text, at, "expected */ to close this comment", "Add it.");
                }
                at = end + 2;
            } else {
                return;
            }
        }
    }

    private Token number() {
        int start = at;
        at = endOfNumber(text, start);
        boolean whole = at == Ascii.endOfDigits(text, start);
        if (Ascii.isNamePart(peek(0)) || peek(0) == '.') {
            throw new SyntaxError.Found(
                    text,
                    at,
                    "expected the number to end but found '" + text.charAt(at) + "'",
                    "Write a decimal number with no unit, such as 4096, 0.5 or 1e6.");
        } else if (whole && at - start > 1 && text.charAt(start) == '0') {
            throw new SyntaxError.Found(text, start, "expected an integer with no leading zero", "Remove the zero.");
        }
        return new Token(whole ? Kind.INTEGER : Kind.REAL, text.substring(start, at), start);
    }

    private Token word() {
        int start = at;
        while (Ascii.isNamePart(peek(0))) {
            at++;
        }
        String word = text.substring(start, at);
        return Quoting.isKeyword(word)
                ? new Token(Kind.SYMBOL, Ascii.lower(word), start)
                : new Token(Kind.NAME, word, start);
    }

    private Token quoted(char mark) {
        int start = at++;
        StringBuilder content = new StringBuilder();
        while (peek(0) != mark) {
            if (peek(0) < 0) {
                throw new SyntaxError.Found(text, start, "expected a closing " + mark + " for this quote", "Add it.");
            } else if (peek(0) == '\\' && peek(1) >= 0) {
                at = Quoting.unescape(text, at + 1, content);
            } else {
                content.append(text.charAt(at++));
            }
        }
        at++;
        return new Token(mark == '"' ? Kind.STRING : Kind.NAME, content.toString(), start);
    }
}

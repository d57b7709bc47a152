package dev.drover.cli.template;

import dev.drover.cli.reading.Fault;
import dev.drover.protocol.Texts;
import dev.drover.protocol.api.Checks;
import java.util.ArrayList;
import java.util.List;

/** Reads {@code NAME = value} and {@code NAME = [ A = 1, B = "x" ]}. */
final class TextForm {
    private static final String MARKS = "=#,[]";
    private static final String CURLY_QUOTES = "\u201c\u201d\u201e\u2018\u2019";
    private static final int END = -1;

    private final String text;
    private int at;
    private int line = 1;

    private TextForm(String text) {
        this.text = text;
    }

    static List<Attribute> read(String text) {
        TextForm form = new TextForm(text);
        List<Attribute> attributes = new ArrayList<>();
        while (form.next() != END) {
            attributes.add(form.attribute());
        }
        return attributes;
    }

    private Attribute attribute() {
        int start = line;
        String name = nameAndEquals();
        int end = line;
        int first = next();
        if (first == '[') {
            at++;
            return Attribute.vector(name, start, items(name, start));
        }
        return Attribute.single(null, name, start, (first == END || line > end) ? "" : value(name));
    }

    private List<Attribute> items(String vector, int start) {
        List<Attribute> items = new ArrayList<>();
        String shown = Checks.shortened(vector);
        while (next() != ']') {
            if (!items.isEmpty() && next() != END) {
                Attribute last = items.get(items.size() - 1);
                if (next() != ',') {
                    throw new Fault(
                            line,
                            shown + " has no comma between " + Checks.shortened(last.name()) + " and '" + word()
                                    + "'. Add one, put a value with blanks in quotes, or close the vector with ].");
                }
                at++;
                if (next() == ']') {
                    throw new Fault(last.line(), shown + " has a comma after its last item. Remove it.");
                }
            }
            if (next() == END) {
                throw new Fault(start, "The [ of " + shown + " is never closed. Add the ].");
            }
            int itemLine = line;
            String name = nameAndEquals();
            if (next() == '[') {
                throw new Fault(
                        line,
                        Checks.shortened(name) + " is a vector inside " + shown + ", and vectors do not nest. Close "
                                + shown + " with ] first.");
            }
            items.add(Attribute.single(vector, name, itemLine, value(name)));
        }
        at++;
        return items;
    }

    private String nameAndEquals() {
        int start = line;
        String name = bare();
        if (name.isEmpty()) {
            throw new Fault(
                    start,
                    "There is a stray " + (peek() == ',' ? "comma" : "'" + word() + "'")
                            + " where a name should be. Remove it, or put the value that holds it in quotes.");
        } else if (!name.matches("\\w+")) {
            throw new Fault(
                    start,
                    "'" + Checks.shortened(name)
                            + "' is not an attribute's name. Use only letters, digits and _, and put a value with blanks in quotes.");
        } else if (next() != '=') {
            throw new Fault(
                    start,
                    "The word '" + Checks.shortened(name)
                            + "' has no = after it. Write NAME = value, and put a value with blanks in quotes.");
        }
        at++;
        return name;
    }

    private String value(String name) {
        String shown = Checks.shortened(name);
        if (peek() == '"') {
            return quoted(shown);
        }
        String value = bare();
        if (value.isEmpty()) {
            throw new Fault(
                    line, shown + " has no value. Give one, in quotes if it is empty or holds any of = # , [ ].");
        } else if (CURLY_QUOTES.indexOf(value.charAt(0)) >= 0) {
            throw new Fault(line, shown + " begins with a typographic quote. Use the plain \".");
        } else if (value.endsWith("\"")) {
            throw new Fault(line, shown + " ends with a quote that was never opened. Add the opening one.");
        }
        return value;
    }

    private String quoted(String name) {
        int start = line;
        StringBuilder value = new StringBuilder();
        for (at++; peek() != '"'; at++) {
            if (peek() == END) {
                throw new Fault(
                        start, "The quote that opens the value of " + name + " is never closed. Add the closing one.");
            }
            at += text.startsWith("\\\"", at) ? 1 : 0;
            line += peek() == '\n' ? 1 : 0;
            value.append(text.charAt(at));
        }
        at++;
        if (peek() != END && !isBlank(peek()) && "#,]".indexOf(peek()) < 0) {
            throw new Fault(
                    start,
                    "The value of " + name + " goes on after a quote" + (line > start ? " on line " + line : "")
                            + ". Write an inner quote as \\\", or add the closing one that is missing.");
        }
        return value.toString();
    }

    private String bare() {
        int start = at;
        while (peek() != END && !isBlank(peek()) && MARKS.indexOf(peek()) < 0) {
            at++;
        }
        return text.substring(start, at);
    }

    /** What comes next, for a message. */
    private String word() {
        String word = bare();
        return word.isEmpty() ? text.substring(at, at + 1) : Checks.shortened(word);
    }

    /** Passes blanks and comments, and gives the character after them. */
    private int next() {
        for (boolean comment = false; peek() != END; at++) {
            comment = peek() == '#' || (comment && peek() != '\n');
            if (!comment && !isBlank(peek())) {
                break;
            }
            line += peek() == '\n' ? 1 : 0;
        }
        return peek();
    }

    private int peek() {
        return at < text.length() ? text.charAt(at) : END;
    }

    /** Text that is pasted from a web page has no-break spaces, and joined files have a BOM in the middle. */
    private static boolean isBlank(int c) {
        return Character.isWhitespace(c) || Character.isSpaceChar(c) || Texts.isMark(c);
    }
}

package dev.drover.cli.policy;

import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.Texts;
import dev.drover.protocol.api.Checks;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits HTCondor configuration into its definitions. */
public final class ConfigReader {
    /** Old files have a colon for the equals sign. A comparison is the rest of a line that lost its backslash. */
    private static final Pattern DEFINITION =
            Pattern.compile("([A-Za-z_][\\w.]*+)\\h*+(@=|=(?![=?]|!=)|:)(.*)", Pattern.DOTALL);

    private static final Pattern TEMPLATE = Pattern.compile("(?i)use\\h++(\\w++)\\h*+:.*");
    private static final Pattern DIRECTIVE = Pattern.compile("(?i)@?(if|elif|else|endif|include|error)\\b(?!\\h*=)");

    private final String file;
    private final List<String> lines;
    private int linesRead;
    /** The quotation mark that is open, which a continued line carries over. */
    private char quote;

    private ConfigReader(String file, String text) {
        this.file = file;
        this.lines = text.lines().toList();
    }

    /** Refuses whatever could change the policy in a way that is not followed here. */
    public static List<Definition> read(String file, String text, Consumer<String> warn) {
        return new ConfigReader(file, text).definitions(warn);
    }

    private List<Definition> definitions(Consumer<String> warn) {
        List<Definition> definitions = new ArrayList<>();
        while (linesRead < lines.size()) {
            String place = file + ", line " + (linesRead + 1);
            String line = continuedLine();
            Matcher template = TEMPLATE.matcher(line);
            Matcher directive = DIRECTIVE.matcher(line);
            Matcher definition = DEFINITION.matcher(line);
            if (template.matches()) {
                if (template.group(1).equalsIgnoreCase("policy")) {
                    throw Failure.failed(
                            place + ": Drover has no policy templates. Write the settings out, or give --preset.");
                }
                warn.accept(place + ": '" + Checks.shortened(line) + "' is ignored, since Drover has no templates.");
            } else if (directive.lookingAt()) {
                throw Failure.failed(place + ": Drover does not follow '" + directive.group(1)
                        + "' lines. Write out the settings that apply.");
            } else if (definition.matches()) {
                String rest = trimmed(definition.group(3));
                String value = definition.group(2).equals("@=") ? linesUntil("@" + rest, place) : rest;
                definitions.add(new Definition(definition.group(1), value, place));
            } else if (!line.isEmpty()) {
                throw Failure.failed(place + ": '" + Checks.shortened(line)
                        + "' is not NAME = expression. To continue a line, end it with a backslash.");
            }
        }
        return definitions;
    }

    /** As in HTCondor, a comment line neither ends a continuation nor starts one. */
    private String continuedLine() {
        StringBuilder joined = new StringBuilder();
        quote = 0;
        boolean continued = false;
        do {
            String line = trimmed(lines.get(linesRead++));
            if (!line.startsWith("#")) {
                String code = code(line);
                continued = line.endsWith("\\") || code.endsWith("\\");
                joined.append(code.endsWith("\\") ? code.substring(0, code.length() - 1) : code);
                joined.append(code.length() < line.length() ? " " : "");
            }
        } while (continued && linesRead < lines.size());
        return trimmed(joined.toString());
    }

    private String linesUntil(String end, String place) {
        StringJoiner value = new StringJoiner("\n");
        while (linesRead < lines.size()) {
            String line = continuedLine();
            if (line.equals(end)) {
                return trimmed(value.toString());
            }
            value.add(line);
        }
        throw Failure.failed(place + ": this value never ends. Close it with the line " + Checks.shortened(end) + ".");
    }

    /** The line without its comment, and with plain spaces outside quotes. */
    private String code(String line) {
        char[] code = line.toCharArray();
        for (int i = 0; i < code.length; i++) {
            char c = code[i];
            if (quote != 0) {
                i += c == '\\' ? 1 : 0;
                quote = c == quote ? 0 : quote;
            } else if (c == '#') {
                return new String(code, 0, i).strip();
            } else if (c == '"' || c == '\'') {
                quote = c;
            } else if (isBlank(c)) {
                code[i] = ' ';
            }
        }
        return new String(code);
    }

    /** Also drops the no-break spaces of pasted text, and the byte-order marks of files that were joined. */
    private static String trimmed(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && isBlank(text.charAt(start))) {
            start++;
        }
        while (end > start && isBlank(text.charAt(end - 1))) {
            end--;
        }
        return text.substring(start, end);
    }

    private static boolean isBlank(char c) {
        return Character.isWhitespace(c) || Character.isSpaceChar(c) || Texts.isMark(c);
    }
}

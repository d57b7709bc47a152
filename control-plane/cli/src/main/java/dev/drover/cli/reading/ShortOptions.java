package dev.drover.cli.reading;

import dev.drover.protocol.api.Checks;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Words as getopt reads them: a value may touch its letter, switches may share a dash, and operands may stand anywhere. */
public record ShortOptions(List<Directive> options, List<String> operands) {
    /** In {@code letters}, a colon follows each that takes a value. */
    public static ShortOptions parse(List<String> words, String letters, int line) {
        List<Directive> options = new ArrayList<>();
        List<String> operands = new ArrayList<>();
        Deque<String> rest = new ArrayDeque<>(words);
        for (String word = rest.poll(); word != null && !word.equals("--"); word = rest.poll()) {
            ShellWords.refuseTypographicDash(word, line);
            if (!word.startsWith("-") || word.equals("-")) {
                operands.add(word);
                continue;
            }
            for (int at = 1; at < word.length(); at++) {
                char letter = word.charAt(at);
                if (letter == ':' || letters.indexOf(letter) < 0) {
                    throw new Fault(
                            line,
                            "There is no option " + (letter == '-' ? Checks.shortened(word) : "-" + letter)
                                    + ". Correct it, or leave it out.");
                } else if (!letters.contains(letter + ":")) {
                    options.add(new Directive("-" + letter, "", line));
                } else if (at + 1 == word.length() && rest.isEmpty()) {
                    throw new Fault(line, "-" + letter + " needs a value. Give one after it.");
                } else {
                    options.add(new Directive(
                            "-" + letter, at + 1 < word.length() ? word.substring(at + 1) : rest.remove(), line));
                    break;
                }
            }
        }
        operands.addAll(rest);
        return new ShortOptions(options, operands);
    }

    public boolean has(char letter) {
        return last(letter) != null;
    }

    public @Nullable Directive last(char letter) {
        Directive last = null;
        for (Directive option : options) {
            last = option.name().charAt(1) == letter ? option : last;
        }
        return last;
    }

    public @Nullable String text(char letter) {
        Directive last = last(letter);
        return last == null ? null : last.value();
    }
}

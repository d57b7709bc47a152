package dev.drover.protocol.api.job;

import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Fills in the placeholders of an output's path. */
public final class Placeholders {
    /** Linux's own limit. */
    private static final int LONGEST_PATH = 4096;

    private Placeholders() {}

    /** Stops once the path is too long to open, since a short one could otherwise grow to fill the agent's heap. */
    public static String fill(Pattern placeholder, String path, Function<MatchResult, String> value) {
        Matcher found = placeholder.matcher(path);
        StringBuilder filled = new StringBuilder();
        while (filled.length() <= LONGEST_PATH && found.find()) {
            found.appendReplacement(filled, Matcher.quoteReplacement(value.apply(found)));
        }
        return found.appendTail(filled).toString();
    }
}

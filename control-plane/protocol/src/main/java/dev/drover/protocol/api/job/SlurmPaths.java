package dev.drover.protocol.api.job;

import static java.util.Objects.requireNonNullElse;

import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The names of one job's output files, by Slurm's patterns.
 *
 * @param array its array's id, or its own
 */
public record SlurmPaths(
        String number, String array, @Nullable String index, String host, String owner, String name) {
    private static final Pattern PLACEHOLDER = Pattern.compile("%(\\d{0,2})([%AabJjNnstux])");

    /** What Slurm gives for the index of a job that is in no array. */
    private static final String NO_INDEX = "4294967294";

    public String stdout(@Nullable String written) {
        return filledIn(requireNonNullElse(written, index == null ? "slurm-%j.out" : "slurm-%A_%a.out"));
    }

    public String filledIn(String path) {
        return path.contains("\\") ? path.replace("\\", "") : Placeholders.fill(PLACEHOLDER, path, this::value);
    }

    private String value(MatchResult found) {
        String value = switch (found.group(2)) {
            case "A" -> array;
            case "a" -> requireNonNullElse(index, NO_INDEX);
            case "b" -> Long.toString(Long.parseLong(requireNonNullElse(index, NO_INDEX)) % 10);
            case "j", "J" -> number;
            case "N" -> host;
            case "n", "t" -> "0";
            case "s" -> "batch";
            case "u" -> owner;
            case "x" -> name;
            default -> "%";
        };
        int width =
                found.group(1).isEmpty() || !value.matches("\\d+") ? 0 : Math.min(10, Integer.parseInt(found.group(1)));
        return "0".repeat(Math.max(0, width - value.length())) + value;
    }
}

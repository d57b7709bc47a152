package dev.drover.protocol.api.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Files that travel with a job, for hosts that do not share its directory. The job then runs in its TMPDIR, and its
 * {@code workDir} is where its outputs go.
 *
 * @param outputs names in its directory; when absent, every file at the top that it made or changed
 * @param remaps where an output goes, by its last name, if not under that name in {@code workDir}
 */
public record Transfer(
        @Nullable List<Input> inputs,
        @Nullable List<String> outputs,
        @Nullable Map<String, String> remaps) {
    /** For one job, each way. */
    public static final long MOST_BYTES = 1L << 30;

    /** The names that the job's streams have among its outputs. */
    public static final String STDOUT = "_condor_stdout";

    public static final String STDERR = "_condor_stderr";

    /** In a job's reason, this is followed by the host and the paths that have the outputs which were not returned. */
    public static final String KEPT = "its files are kept on ";

    private static final int MOST_FILES = 1000;

    /**
     * A file or a directory, which arrives under its last name. With a final slash, a directory's contents do.
     *
     * @param sha256 that of the tar archive which was uploaded for it. The CLI fills it in
     */
    public record Input(String path, @Nullable String sha256) {}

    public List<Input> sent() {
        return requireNonNullElse(inputs, List.of());
    }

    /** What follows the last slash, but for final ones. */
    public static String lastName(String path) {
        String trimmed = path.replaceFirst("(?<=[^/])/+$", "");
        return trimmed.substring(trimmed.lastIndexOf('/') + 1);
    }

    void check() {
        List<String> returned = requireNonNullElse(outputs, List.of());
        Checks.require(
                sent().size() <= MOST_FILES && returned.size() <= MOST_FILES,
                "transfer names over " + MOST_FILES + " inputs or outputs.",
                "Put them in a directory, and name that.");
        for (Input input : sent()) {
            Checks.require(
                    input != null && input.path() != null && !input.path().isEmpty(),
                    "One of transfer.inputs has no path.",
                    "Give each as {\"path\": \"data.csv\"}.");
            Checks.text("transfer.inputs", input.path());
            Checks.require(
                    input.sha256() == null || input.sha256().matches("[0-9a-f]{64}"),
                    "A sha256 in transfer.inputs is not a checksum.",
                    "Give 64 hexadecimal digits.");
        }
        Checks.texts("transfer.outputs", returned);
        for (String output : returned) {
            Checks.require(
                    !output.isEmpty()
                            && !output.startsWith("/")
                            && !output.endsWith("/")
                            && !("/" + output + "/").contains("/../")
                            && !lastName(output).equals("."),
                    "The output '" + Checks.shortened(output) + "' is not a name inside the job's directory.",
                    "Name a file or a directory there, with no final slash.");
        }
        if (remaps != null) {
            Checks.texts("transfer.remaps", remaps.keySet());
            Checks.texts("transfer.remaps", remaps.values());
            Checks.require(
                    remaps.entrySet().stream()
                            .noneMatch(remap -> remap.getKey().isEmpty()
                                    || remap.getKey().contains("/")
                                    || remap.getValue().isEmpty()),
                    "transfer.remaps has an empty name or path, or a name with a slash.",
                    "Give an output's last name, and where it goes.");
        }
    }
}

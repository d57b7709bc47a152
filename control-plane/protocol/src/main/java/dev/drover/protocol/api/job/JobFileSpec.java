package dev.drover.protocol.api.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import java.util.Base64;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A job file to read: a script, plain or with {@code #SBATCH} or {@code #PBS} lines, an HTCondor submit file or a JSON spec.
 *
 * @param name the file's, which is its job's unless it gives another
 * @param text what it holds. Or give its bytes as {@code base64}
 * @param format {@code pbs}, {@code slurm}, {@code condor}, {@code script} or {@code json}; by default it goes by the file's look
 * @param directory where it counts as being submitted from. Another system's file needs this
 * @param options fields of a job's spec that replace the file's, as the flags of {@code drover job submit} do
 */
public record JobFileSpec(
        @Nullable String name,
        @Nullable String text,
        @Nullable String base64,
        @Nullable String format,
        @Nullable String directory,
        @Nullable Map<String, Object> options) {
    public JobFileSpec checked() {
        Checks.require(
                (text == null) != (base64 == null), "A job file needs one of text and base64.", "Give exactly one.");
        Checks.text("name", name);
        Checks.oneOf("format", format, "pbs", "slurm", "condor", "script", "json");
        Checks.require(
                directory == null || directory.matches("/\\P{C}{0,4095}"),
                "directory is not an absolute path.",
                "Begin it with a slash.");
        return this;
    }

    public byte[] bytes() {
        try {
            return text != null ? text.getBytes(UTF_8) : Base64.getDecoder().decode(base64);
        } catch (IllegalArgumentException e) {
            throw Refusal.invalid("base64 is not Base64.", "Encode the file again.")
                    .exception();
        }
    }
}

package dev.drover.agent.dialect;

import dev.drover.protocol.agent.Order;
import dev.drover.protocol.api.job.JobSpec;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One attempt, and what its host has set aside for it.
 *
 * @param host this one's name
 * @param scratch gives the path for a further file of the job's, which nobody can guess
 * @param libexec where Drover's helper programs are
 */
public record JobContext(
        Order.StartJob order,
        String host,
        Path tmpDir,
        Path nodeFile,
        List<Integer> gpus,
        Path libexec,
        Supplier<Path> scratch) {
    JobSpec spec() {
        return order.spec();
    }

    String id() {
        return order.attempt().workload().id();
    }

    /** Its array's id, or its own. */
    String number() {
        return id().split("\\.", -1)[0];
    }

    public @Nullable String index() {
        return id().contains(".") ? id().substring(id().indexOf('.') + 1) : null;
    }

    long wholeCpus() {
        return Math.max(1, spec().needs().cpus().millis() / 1000);
    }

    boolean isInteractive() {
        return Boolean.TRUE.equals(spec().interactive());
    }
}

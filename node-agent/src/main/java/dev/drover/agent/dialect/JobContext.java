package dev.drover.agent.dialect;

import static java.util.Objects.requireNonNullElseGet;

import dev.drover.protocol.Resources;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.api.job.HostShare;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.Origin;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One attempt, and what its host has set aside for it.
 *
 * @param host this one's name
 * @param scratch gives the path for a further file of the job's, which nobody can guess
 * @param bin where Drover's commands are
 */
public record JobContext(
        Order.StartJob order,
        String host,
        Path tmpDir,
        Path nodeFile,
        List<Integer> gpus,
        Path bin,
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

    @Nullable
    String account() {
        Origin origin = spec().origin();
        return spec().account() != null || origin == null ? spec().account() : origin.account();
    }

    long wholeCpus() {
        return wholeCpus(spec().needs());
    }

    public static long wholeCpus(Resources resources) {
        return Math.max(1, resources.cpus().millis() / 1000);
    }

    /** On each of its hosts, the first first. */
    public List<HostShare> shares() {
        return requireNonNullElseGet(
                order.shares(),
                () -> order.hosts().stream()
                        .map(name -> new HostShare(name, 1, spec().needs()))
                        .toList());
    }

    /** Where this host stands among them. */
    public int place() {
        return Math.max(0, order.hosts().indexOf(host));
    }

    public List<Long> cpusOnEachHost() {
        return shares().stream().map(share -> wholeCpus(share.resources())).toList();
    }

    /** So many copies of a program, in proportion to the tasks that each host was given, and at least one on each. */
    List<Long> divided(long copies) {
        List<HostShare> shares = shares();
        long tasks = shares.stream().mapToLong(HostShare::tasks).sum();
        long over = copies % tasks;
        List<Long> counts = new ArrayList<>();
        for (HostShare share : shares) {
            long more = Math.min(over, share.tasks());
            counts.add(Math.max(1, copies / tasks * share.tasks() + more));
            over -= more;
        }
        return counts;
    }

    /** Its system's commands must be Drover's, whatever else the host has installed. */
    void putCommandsFirst(Map<String, String> variables) {
        variables.merge("PATH", bin.toString(), (path, own) -> own + ":" + path);
        // The job's own Java may be missing, or too old.
        variables.put("DROVER_JAVA_HOME", System.getProperty("java.home"));
    }

    /** The same in a Bourne shell's words, for after it has read a profile. */
    String commandsFirst() {
        return "PATH='" + bin.toString().replace("'", "'\\''") + "':$PATH; ";
    }

    boolean isInteractive() {
        return Boolean.TRUE.equals(spec().interactive());
    }
}

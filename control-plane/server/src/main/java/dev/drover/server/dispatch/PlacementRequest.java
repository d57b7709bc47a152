package dev.drover.server.dispatch;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.server.entity.Payer;
import dev.drover.server.policy.Attributes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that decides where a workload fits. The scheduler treats demand of one shape as one queue.
 *
 * @param payer a host's policy may care about it, as it may about {@code rerunnable}
 * @param host the only host that will do, such as the one that holds a VM's disks
 */
public record PlacementRequest(
        Workload.Kind kind,
        Resources needs,
        @JsonProperty("owner") Payer payer,
        boolean rerunnable,
        @Nullable String host,
        @Nullable Constraints constraints,
        @Nullable Batch batch) {
    /** What only a job has. Its {@code needs} are for each of its nodes. */
    public record Batch(String queue, int nodes, @Nullable Long walltimeSeconds) {}

    public static PlacementRequest ofJob(JobSpec spec, Payer payer) {
        return ofJob(spec, payer, List.of());
    }

    public static PlacementRequest ofJob(JobSpec spec, Payer payer, List<String> notOn) {
        Constraints wants = Constraints.of(spec, notOn);
        return new PlacementRequest(
                Workload.Kind.JOB,
                spec.needs(),
                payer,
                spec.rerunnable(),
                null,
                wants.equals(Constraints.NONE) ? null : wants,
                new Batch(spec.queueName(), spec.nodeCount(), spec.walltimeSeconds()));
    }

    /** All that matters of it once it has a host. */
    public PlacementRequest granted() {
        return wants().expressionCharacters() == 0
                ? this
                : new PlacementRequest(kind, needs, payer, rerunnable, host, wants().withoutExpressions(), batch);
    }

    /** It is running already, so its leases are its own. */
    public boolean isMoving() {
        return kind == Workload.Kind.VM && !wants().notOn().isEmpty();
    }

    /** Some host could not start it, which may be its own fault. */
    public boolean hasBeenTried() {
        return kind == Workload.Kind.JOB && !wants().notOn().isEmpty();
    }

    public String owner() {
        return payer.user();
    }

    /** Empty for a VM. */
    public String queue() {
        return batch == null ? "" : batch.queue();
    }

    public int nodes() {
        return batch == null ? 1 : batch.nodes();
    }

    public @Nullable Long walltimeSeconds() {
        return batch == null ? null : batch.walltimeSeconds();
    }

    public Constraints wants() {
        return requireNonNullElse(constraints, Constraints.NONE);
    }

    public Attributes.OfWork attributes() {
        return new Attributes.OfWork(owner(), kind == Workload.Kind.VM, rerunnable, needs);
    }
}

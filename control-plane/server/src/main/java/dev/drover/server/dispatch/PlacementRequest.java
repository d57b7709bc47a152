package dev.drover.server.dispatch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.Tasks;
import dev.drover.server.entity.Payer;
import dev.drover.server.policy.Attributes;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that decides where a workload fits. The scheduler treats demand of one shape as one queue.
 *
 * @param asked for each host, or with tasks for a host that gets one of them
 * @param payer a host's policy may care about it, as it may about {@code rerunnable}
 * @param host the only host that will do, such as the one that holds a VM's disks
 */
public record PlacementRequest(
        Workload.Kind kind,
        @JsonProperty("needs") Resources asked,
        @JsonProperty("owner") Payer payer,
        boolean rerunnable,
        @Nullable String host,
        @Nullable Constraints constraints,
        @Nullable Batch batch) {
    /**
     * What only a job has.
     *
     * @param share in a proposal and a grant, what that host is to give, if it is not just what is asked
     */
    @RecordBuilder
    public record Batch(
            String queue,
            int nodes,
            @Nullable Long walltimeSeconds,
            @Nullable Tasks tasks,
            @Nullable Boolean exclusive,
            @Nullable Share share,
            @Nullable String qos,
            @Nullable Boolean first) {
        public Batch(String queue, int nodes, @Nullable Long walltimeSeconds) {
            this(queue, nodes, walltimeSeconds, null, null, null, null, null);
        }
    }

    public record Share(int tasks, Resources needs) {}

    /** On one host: the least, until it has its share. */
    public Resources needs() {
        return batch == null || batch.share() == null ? asked : batch.share().needs();
    }

    /** On all of its hosts, at the least. */
    public Resources total() {
        return tasks() == null ? asked.times(nodes()) : requireNonNull(tasks()).needs(asked, taskCount(), nodes());
    }

    public @Nullable Tasks tasks() {
        return batch == null ? null : batch.tasks();
    }

    public boolean isExclusive() {
        return batch != null && Boolean.TRUE.equals(batch.exclusive());
    }

    /** Work that names no tasks has one on each host. */
    public int taskCount() {
        return tasks() == null ? nodes() : requireNonNull(tasks()).count();
    }

    public int mostNodes() {
        return tasks() == null ? nodes() : requireNonNull(tasks()).mostNodes();
    }

    /** Of a share. */
    public int tasksHere() {
        return batch == null || batch.share() == null ? 1 : batch.share().tasks();
    }

    /** For a host that takes it, and has this much free. */
    public int tasksFittingIn(Resources free) {
        return tasks() == null ? 1 : requireNonNull(tasks()).fittingIn(free, asked);
    }

    /** The share of a host that has this capacity, and is to run so many of its tasks. */
    public PlacementRequest on(Resources capacity, int count) {
        Tasks tasks = tasks();
        if (tasks == null && !isExclusive()) {
            return this;
        }
        Resources own = tasks == null ? asked : tasks.needs(asked, count, 1);
        return with(new Share(
                count,
                isExclusive()
                        ? new Resources(
                                        new Cpus(Math.max(
                                                own.cpus().millis(),
                                                capacity.cpus().millis())),
                                        own.memoryBytes(),
                                        Math.max(own.gpus(), capacity.gpus()))
                                .plus(own.named())
                        : own));
    }

    public boolean isShare() {
        return batch != null && batch.share() != null;
    }

    /** The request that this is a share of. */
    public PlacementRequest whole() {
        return isShare() ? with(null) : this;
    }

    PlacementRequest with(@Nullable Share share) {
        return in(PlacementRequestBatchBuilder.builder(requireNonNull(batch)).share(share));
    }

    public PlacementRequest limitedTo(long walltimeSeconds) {
        return in(PlacementRequestBatchBuilder.builder(requireNonNull(batch)).walltimeSeconds(walltimeSeconds));
    }

    private PlacementRequest in(PlacementRequestBatchBuilder job) {
        return new PlacementRequest(kind, asked, payer, rerunnable, host, constraints, job.build());
    }

    /** Whether the tasks that are left can still be placed, once so many are on so many hosts. */
    public boolean canGoOnFrom(int placed, int hosts) {
        int left = taskCount() - placed;
        return left >= Math.max(0, nodes() - hosts) && (left == 0 || hosts < mostNodes());
    }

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
                new Batch(
                        spec.queueName(),
                        spec.nodeCount(),
                        spec.walltimeSeconds(),
                        spec.tasks(),
                        Boolean.TRUE.equals(spec.exclusive()) ? true : null,
                        null,
                        spec.qos() == null ? null : queuesOf(spec).qos(),
                        Boolean.TRUE.equals(spec.first()) ? true : null));
    }

    static Queues queuesOf(JobSpec spec) {
        return new Queues(
                spec.queueName(),
                spec.queueName().equals(spec.qos()) ? null : spec.qos(),
                Boolean.TRUE.equals(spec.first()));
    }

    public Queues queues() {
        return batch == null
                ? new Queues("", null, false)
                : new Queues(batch.queue(), batch.qos(), batch.first() != null);
    }

    /** All that matters of it once it has a host. */
    public PlacementRequest granted() {
        return wants().expressionCharacters() == 0
                ? this
                : new PlacementRequest(kind, asked, payer, rerunnable, host, wants().withoutExpressions(), batch);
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

    /** With tasks, the least. */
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
        return new Attributes.OfWork(owner(), kind == Workload.Kind.VM, rerunnable, needs());
    }
}

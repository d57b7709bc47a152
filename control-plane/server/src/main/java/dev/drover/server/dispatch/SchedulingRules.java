package dev.drover.server.dispatch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.QueueSpec;
import dev.drover.protocol.api.scheduler.QuotaSpec;
import dev.drover.protocol.api.scheduler.SettingsSpec;
import java.util.Collections;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The queues, the quotas and the settings, as of one revision. */
public record SchedulingRules(
        long revision,
        NavigableMap<String, QueueSpec> queues,
        NavigableMap<String, QuotaSpec> quotas,
        SettingsSpec settings) {
    public static final SchedulingRules UNTOUCHED = new SchedulingRules(
            0, new TreeMap<>(Map.of(JobSpec.DEFAULT_QUEUE, QueueSpec.DEFAULT)), new TreeMap<>(), SettingsSpec.DEFAULT);

    /** More than priorities can differ by. */
    private static final int BELOW_ALL_OTHERS = 10_000;

    private static final long DEFAULT_MEMORY_A_CPU = 1L << 30;
    private static final long LEAST_DEFAULT_MEMORY = 256L << 20;

    public SchedulingRules {
        queues = Collections.unmodifiableNavigableMap(queues);
        quotas = Collections.unmodifiableNavigableMap(quotas);
    }

    /** VMs, and jobs whose queue has gone, have no limits and no priority. */
    public QueueSpec queue(String name) {
        return queues.getOrDefault(name, QueueSpec.DEFAULT);
    }

    /** Gives the job its queue's defaults, or refuses it. */
    public JobSpec admit(JobSpec spec, String owner) {
        QueueSpec queue = queues.get(spec.queueName());
        if (queue == null) {
            throw new Refusal(
                            Refusal.Code.UNKNOWN_QUEUE,
                            "There is no queue '" + spec.queueName() + "'.",
                            "See drover queue list.")
                    .exception();
        }
        JobSpec admitted = queue.admit(spec, owner);
        Long most = quota(owner).memoryBytes();
        if (most == null || admitted.memoryBytes() != null) {
            return admitted;
        }
        // Only memory that is reserved can be counted against a quota.
        long usual = Math.max(LEAST_DEFAULT_MEMORY, admitted.needs().cpus().millis() * DEFAULT_MEMORY_A_CPU / 1000);
        QueueSpec.Size limits = queue.limits();
        long allowed = limits == null || limits.memoryBytes() == null ? usual : Math.min(usual, limits.memoryBytes());
        return admitted.reserving(Math.max(
                1,
                Math.min(
                        allowed,
                        most
                                / (admitted.tasks() == null
                                        ? admitted.nodeCount()
                                        : admitted.tasks().count()))));
    }

    /** The higher goes first, and may preempt what is lower and preemptible. */
    public int rank(String queue) {
        QueueSpec spec = queue(queue);
        return requireNonNullElse(spec.priority(), 0) - (spec.preemptible() ? BELOW_ALL_OTHERS : 0);
    }

    /** A job that was in its queue before that became preemptible may not be rerunnable. */
    public boolean mayPreempt(PlacementRequest needy, PlacementRequest victim) {
        return victim.rerunnable() && queue(victim.queue()).preemptible() && rank(needy.queue()) > rank(victim.queue());
    }

    public QuotaSpec quota(String user) {
        return quotas.getOrDefault(user, QuotaSpec.NONE).or(quotas.getOrDefault(QuotaSpec.DEFAULT, QuotaSpec.NONE));
    }

    public boolean backfills() {
        return requireNonNull(settings.backfill());
    }

    public long halfLifeMillis() {
        return 1000 * requireNonNull(settings.halfLifeSeconds());
    }
}

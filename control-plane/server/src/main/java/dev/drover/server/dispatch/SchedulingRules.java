package dev.drover.server.dispatch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.drover.protocol.api.account.AccountSpec;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.QueueSpec;
import dev.drover.protocol.api.scheduler.QuotaSpec;
import dev.drover.protocol.api.scheduler.SettingsSpec;
import dev.drover.protocol.api.user.UserList;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The queues, the quotas, the accounts, the reservations and the settings, as of one revision.
 *
 * @param formerParents of the accounts that have been deleted, whose use goes on counting against those
 */
@RecordBuilder
public record SchedulingRules(
        long revision,
        NavigableMap<String, QueueSpec> queues,
        NavigableMap<String, QuotaSpec> quotas,
        SettingsSpec settings,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) NavigableMap<String, AccountSpec> accounts,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) NavigableMap<String, Reservation> reservations,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) NavigableMap<String, String> formerParents) {
    public static final SchedulingRules UNTOUCHED = new SchedulingRules(
            0,
            new TreeMap<>(Map.of(JobSpec.DEFAULT_QUEUE, QueueSpec.DEFAULT)),
            new TreeMap<>(),
            SettingsSpec.DEFAULT,
            new TreeMap<>(),
            new TreeMap<>(),
            new TreeMap<>());

    /** More than priorities can differ by. */
    private static final int BELOW_ALL_OTHERS = 10_000;

    private static final int ABOVE_ALL_OTHERS = 100_000;

    public SchedulingRules {
        formerParents = Collections.unmodifiableNavigableMap(
                requireNonNullElse(formerParents, Collections.emptyNavigableMap()));
        queues = Collections.unmodifiableNavigableMap(queues);
        quotas = Collections.unmodifiableNavigableMap(quotas);
        accounts = Collections.unmodifiableNavigableMap(requireNonNullElse(accounts, Collections.emptyNavigableMap()));
        reservations =
                Collections.unmodifiableNavigableMap(requireNonNullElse(reservations, Collections.emptyNavigableMap()));
    }

    public SchedulingRulesBuilder revised() {
        return SchedulingRulesBuilder.builder(this).revision(revision + 1);
    }

    /** A copy, with the key set or taken away. */
    public static <T> NavigableMap<String, T> with(NavigableMap<String, T> map, String key, @Nullable T value) {
        NavigableMap<String, T> next = new TreeMap<>(map);
        next.compute(key, (same, old) -> value);
        return next;
    }

    /** VMs, and jobs whose queue has gone, have no limits and no priority. */
    public QueueSpec queue(String name) {
        return queues.getOrDefault(name, QueueSpec.DEFAULT);
    }

    public AccountTree tree() {
        return new AccountTree(accounts);
    }

    /** The accounts that what was charged to this one counts against, even if it has been deleted. */
    public List<AccountSpec> billedTo(@Nullable String account) {
        return tree().lineage(account == null ? null : formerParents.getOrDefault(account, account));
    }

    /** The account, and all whose use counts against it. */
    public List<String> withThoseBelow(String account) {
        return Stream.concat(
                        Stream.of(account),
                        Stream.concat(accounts.keySet().stream(), formerParents.keySet().stream())
                                .filter(other -> billedTo(other).stream()
                                        .anyMatch(above -> above.name().equals(account))))
                .distinct()
                .toList();
    }

    /** Until it does, nobody's groups need be looked up. */
    public boolean namesGroups() {
        return queues.values().stream().anyMatch(queue -> UserList.namesGroup(queue.users()))
                || accounts.values().stream().anyMatch(account -> UserList.namesGroup(account.members()));
    }

    /** The higher goes first. */
    public int rank(Queues in) {
        return priority(in) + (in.first() ? ABOVE_ALL_OTHERS : 0);
    }

    private int priority(Queues in) {
        return requireNonNullElse(queue(requireNonNullElse(in.qos(), in.name())).priority(), 0)
                - (isPreemptible(in) ? BELOW_ALL_OTHERS : 0);
    }

    public boolean isPreemptible(Queues in) {
        return queue(in.name()).preemptible()
                || (in.qos() != null && queue(in.qos()).preemptible());
    }

    public boolean mayPreempt(Queues needy, Queues victim) {
        return isPreemptible(victim) && !victim.first() && priority(needy) > priority(victim);
    }

    /** A job that was in its queue before that became preemptible may not be rerunnable. */
    public boolean mayPreempt(PlacementRequest needy, PlacementRequest victim) {
        return victim.rerunnable() && mayPreempt(needy.queues(), victim.queues());
    }

    public QuotaSpec quota(String user) {
        return quotas.getOrDefault(user, QuotaSpec.NONE).or(quotas.getOrDefault(QuotaSpec.DEFAULT, QuotaSpec.NONE));
    }

    public int share(String user) {
        return quotas.isEmpty() ? 1 : requireNonNullElse(quota(user).share(), 1);
    }

    /** What so much of each counts as, in CPUs or in their time. */
    public double weigh(double cpus, double gibs, double gpus) {
        return cpus
                + gibs * requireNonNullElse(settings.memoryWeight(), accounts.isEmpty() ? 0 : 0.25)
                + gpus * requireNonNullElse(settings.gpuWeight(), accounts.isEmpty() ? 0 : 8.0);
    }

    public boolean backfills() {
        return requireNonNull(settings.backfill());
    }

    public long halfLifeMillis() {
        return 1000 * requireNonNull(settings.halfLifeSeconds());
    }
}

package dev.drover.server.scheduler;

import static dev.drover.server.dispatch.SchedulingRules.with;
import static java.util.Objects.requireNonNull;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.account.AccountSpec;
import dev.drover.protocol.api.account.AccountSpecBuilder;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.QueueSpec;
import dev.drover.protocol.api.request.MergePatch;
import dev.drover.protocol.api.scheduler.QuotaSpec;
import dev.drover.protocol.api.scheduler.SettingsSpec;
import dev.drover.server.dispatch.Reservation;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The queues, the quotas, the accounts, the reservations and the settings, which operators change while the scheduler runs. */
public record SchedulingSettings(SchedulingRules rules) implements State {
    public static final SchedulingSettings UNTOUCHED = new SchedulingSettings(SchedulingRules.UNTOUCHED);

    /** The settings travel as one message. */
    private static final int MOST_QUEUES = 200;

    private static final int MOST_QUOTAS = 10_000;
    private static final int MOST_USERS_LISTED = 20_000;

    public sealed interface Request extends Command.For<SchedulingSettings> {}

    public record PutQueue(QueueSpec queue, boolean mustBeNew) implements Request {

        @Override
        public Decision decideFor(SchedulingSettings current, Instant now) {
            return current.put(this, now);
        }
    }

    public record AlterQueue(String name, MergePatch patch) implements Request {

        @Override
        public Decision decideFor(SchedulingSettings current, Instant now) {
            return Decision.checked(() -> current.alter(this, now));
        }
    }

    public record AlterQuota(String user, MergePatch patch) implements Request {

        @Override
        public Decision decideFor(SchedulingSettings current, Instant now) {
            QuotaSpec known = current.rules.quotas().getOrDefault(user, QuotaSpec.NONE);
            return Decision.checked(() ->
                    new PutQuota(user, patch.applyTo(known, QuotaSpec.class).checked()).decideFor(current, now));
        }
    }

    public record RemoveQueue(String name) implements Request {

        @Override
        public Decision decideFor(SchedulingSettings current, Instant now) {
            return current.remove(name, now);
        }
    }

    /** A quota that sets nothing is removed. */
    public record PutQuota(String user, QuotaSpec quota) implements Request {

        @Override
        public Decision decideFor(SchedulingSettings current, Instant now) {
            return quota.equals(current.rules.quotas().getOrDefault(user, QuotaSpec.NONE))
                    ? Decision.NOTHING
                    : current.bounded(new QuotaSet(user, quota, now));
        }
    }

    public record Configure(SettingsSpec change) implements Request {

        @Override
        public Decision decideFor(SchedulingSettings current, Instant now) {
            SettingsSpec next = change.or(current.rules.settings());
            return next.equals(current.rules.settings())
                    ? Decision.NOTHING
                    : Decision.record(new Configured(next, now));
        }
    }

    public sealed interface Change extends Event {
        SchedulingRules evolve(SchedulingRules rules);
    }

    public record QueueSet(QueueSpec queue, Instant at) implements Change {
        @Override
        public SchedulingRules evolve(SchedulingRules rules) {
            return rules.revised()
                    .queues(with(rules.queues(), queue.name(), queue))
                    .build();
        }

        @Override
        public String why() {
            return queue.name();
        }
    }

    public record QueueRemoved(String name, Instant at) implements Change {
        @Override
        public SchedulingRules evolve(SchedulingRules rules) {
            return rules.revised().queues(with(rules.queues(), name, null)).build();
        }

        @Override
        public String why() {
            return name;
        }
    }

    public record QuotaSet(String user, QuotaSpec quota, Instant at) implements Change {
        @Override
        public SchedulingRules evolve(SchedulingRules rules) {
            return rules.revised()
                    .quotas(with(rules.quotas(), user, quota.equals(QuotaSpec.NONE) ? null : quota))
                    .build();
        }

        @Override
        public String why() {
            return "for " + user;
        }
    }

    public record Configured(SettingsSpec settings, Instant at) implements Change {
        @Override
        public SchedulingRules evolve(SchedulingRules rules) {
            return rules.revised().settings(settings).build();
        }
    }

    /** A user has one default account, so this takes its own from any other. */
    public record AccountSet(AccountSpec account, Instant at) implements Change {
        @Override
        public SchedulingRules evolve(SchedulingRules rules) {
            NavigableMap<String, AccountSpec> accounts = with(rules.accounts(), account.name(), account);
            Set<String> moved = Set.copyOf(account.defaults());
            accounts.replaceAll((name, other) ->
                    name.equals(account.name()) || other.defaults().stream().noneMatch(moved::contains)
                            ? other
                            : AccountSpecBuilder.builder(other)
                                    .members(Stream.concat(
                                                    other.listed().stream(),
                                                    other.defaults().stream().filter(moved::contains))
                                            .distinct()
                                            .toList())
                                    .defaultFor(other.defaults().stream()
                                            .filter(user -> !moved.contains(user))
                                            .toList())
                                    .build());
            return rules.revised()
                    .accounts(accounts)
                    .formerParents(with(rules.formerParents(), account.name(), null))
                    .build();
        }

        @Override
        public String why() {
            return account.name();
        }
    }

    public record AccountRemoved(String name, Instant at) implements Change {
        @Override
        public SchedulingRules evolve(SchedulingRules rules) {
            String parent = requireNonNull(rules.accounts().get(name)).parent();
            NavigableMap<String, String> former = with(rules.formerParents(), name, name);
            List.copyOf(former.keySet())
                    .forEach(child -> former.compute(child, (same, above) -> name.equals(above) ? parent : above));
            return rules.revised()
                    .accounts(with(rules.accounts(), name, null))
                    .formerParents(former)
                    .build();
        }

        @Override
        public String why() {
            return name;
        }
    }

    public record ReservationMade(Reservation reservation, Instant at) implements Change {
        @Override
        public SchedulingRules evolve(SchedulingRules rules) {
            return rules.revised()
                    .reservations(with(rules.reservations(), why(), reservation))
                    .build();
        }

        @Override
        public String why() {
            return reservation.spec().name();
        }
    }

    /** By an operator, or because it is over. */
    public record ReservationRemoved(String name, Instant at) implements Change {
        @Override
        public SchedulingRules evolve(SchedulingRules rules) {
            return rules.revised()
                    .reservations(with(rules.reservations(), name, null))
                    .build();
        }

        @Override
        public String why() {
            return name;
        }
    }

    @Override
    public @Nullable Instant alarm() {
        return rules.reservations().values().stream()
                .map(Reservation::spec)
                .filter(spec -> spec.repeat() == null)
                .map(spec -> spec.endOf(spec.start()))
                .min(Comparator.naturalOrder())
                .orElse(null);
    }

    @Override
    public Decision atAlarm(Instant now) {
        return Decision.record(rules.reservations().values().stream()
                .map(Reservation::spec)
                .filter(spec -> spec.startAsOf(now).isEmpty())
                .map(spec -> new ReservationRemoved(spec.name(), now))
                .toArray(Event[]::new));
    }

    private Decision put(PutQueue put, Instant now) {
        QueueSpec known = rules.queues().get(put.queue().name());
        if (put.queue().equals(known)) {
            return Decision.NOTHING;
        }
        return known != null && put.mustBeNew()
                ? Decision.refuse(
                        Refusal.Code.ALREADY_EXISTS,
                        "The queue " + known.name() + " already exists.",
                        "Change it with drover queue set.")
                : bounded(new QueueSet(put.queue(), now));
    }

    private Decision remove(String queue, Instant now) {
        if (queue.equals(JobSpec.DEFAULT_QUEUE)) {
            return Decision.refuse(
                    Refusal.Code.IN_USE,
                    "The default queue cannot be deleted.",
                    "Close it instead, by giving it no users.");
        }
        return rules.queues().containsKey(queue) ? Decision.record(new QueueRemoved(queue, now)) : Decision.NOTHING;
    }

    private Decision alter(AlterQueue alter, Instant now) {
        QueueSpec known = rules.queues().get(alter.name());
        if (known == null) {
            return Decision.refuse(
                    Refusal.Code.NOT_FOUND,
                    "There is no queue '" + Checks.shortened(alter.name()) + "'.",
                    "See drover queue list.");
        }
        QueueSpec altered = alter.patch().applyTo(known, QueueSpec.class).checked();
        return altered.name().equals(known.name())
                ? decide(new PutQueue(altered, false), now)
                : Decision.refuse(Refusal.Code.INVALID_VALUE, "A queue cannot be renamed.", "Leave name out.");
    }

    private Decision bounded(Change change) {
        SchedulingRules next = change.evolve(rules);
        long listed = next.queues().values().stream()
                .map(QueueSpec::users)
                .filter(Objects::nonNull)
                .mapToLong(List::size)
                .sum();
        return next.queues().size() <= MOST_QUEUES && next.quotas().size() <= MOST_QUOTAS && listed <= MOST_USERS_LISTED
                ? Decision.record(change)
                : Decision.refuse(
                        Refusal.Code.OVER_LIMIT,
                        "There may be " + MOST_QUEUES + " queues, with " + MOST_USERS_LISTED
                                + " users listed in all, and " + MOST_QUOTAS + " quotas.",
                        "Delete some first.");
    }

    @Override
    public SchedulingSettings evolve(Event event) {
        return new SchedulingSettings(((Change) event).evolve(rules));
    }

    @Override
    public List<PendingMessage> pending() {
        return List.of(PendingMessage.toScheduler(new SchedulerCommand.RulesChanged(rules)));
    }

    @Override
    public Summary summary() {
        return new Summary("rules", Address.RULES.id(), null, "set", null, null);
    }
}

package dev.drover.server.scheduler;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.account.AccountSpec;
import dev.drover.protocol.api.account.MemberChange;
import dev.drover.protocol.api.request.MergePatch;
import dev.drover.protocol.api.user.UserList;
import dev.drover.server.dispatch.AccountTree;
import dev.drover.server.dispatch.Reservation;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;

/** What operators ask of the accounts. */
public sealed interface AccountRequest extends Command.For<SchedulingSettings> {
    /** The settings travel as one message. */
    int MOST_ACCOUNTS = 5000;

    int MOST_MEMBERS = 50_000;

    Decision decideFor(SchedulingRules rules, Instant now);

    @Override
    default Decision decideFor(SchedulingSettings settings, Instant now) {
        return Decision.checked(() -> decideFor(settings.rules(), now));
    }

    record Add(AccountSpec account) implements AccountRequest {
        @Override
        public Decision decideFor(SchedulingRules rules, Instant now) {
            AccountSpec known = rules.accounts().get(account.name());
            return known == null || known.equals(account)
                    ? set(account, rules, now)
                    : Decision.refuse(
                            Refusal.Code.ALREADY_EXISTS,
                            "The account " + account.name() + " already exists.",
                            "Change it with drover account set.");
        }
    }

    record Alter(String name, MergePatch patch) implements AccountRequest {
        @Override
        public Decision decideFor(SchedulingRules rules, Instant now) {
            AccountSpec altered =
                    patch.applyTo(named(name, rules), AccountSpec.class).checked();
            Checks.require(altered.name().equals(name), "An account cannot be renamed.", "Leave name out.");
            return set(altered, rules, now);
        }
    }

    /** It carries the change alone, so that it cannot undo another that comes at the same time. */
    record ChangeMembers(String name, MemberChange change) implements AccountRequest {
        @Override
        public Decision decideFor(SchedulingRules rules, Instant now) {
            return set(change.applyTo(named(name, rules)).checked(), rules, now);
        }
    }

    record Remove(String name) implements AccountRequest {
        @Override
        public Decision decideFor(SchedulingRules rules, Instant now) {
            named(name, rules);
            return Stream.of(
                            rules.accounts().values().stream()
                                    .filter(other -> name.equals(other.parent()))
                                    .map(child -> "The account " + child.name() + " is below "),
                            rules.reservations().values().stream()
                                    .map(Reservation::spec)
                                    .filter(spec -> spec.forAccounts().contains(name))
                                    .map(spec -> "The reservation " + spec.name() + " is for "),
                            rules.queues().values().stream()
                                    .filter(queue -> queue.users() != null
                                            && queue.users().contains(UserList.ACCOUNT + name))
                                    .map(queue -> "The queue " + queue.name() + " is open to "))
                    .flatMap(some -> some)
                    .findFirst()
                    .map(use -> Decision.refuse(Refusal.Code.IN_USE, use + name + ".", "Change or delete that first."))
                    .orElse(Decision.record(new SchedulingSettings.AccountRemoved(name, now)));
        }
    }

    static AccountSpec named(String name, SchedulingRules rules) {
        return Optional.ofNullable(rules.accounts().get(name))
                .orElseThrow(() -> new Refusal(
                                Refusal.Code.NOT_FOUND,
                                "There is no account '" + Checks.shortened(name) + "'.",
                                "See drover account list.")
                        .exception());
    }

    private static Decision set(AccountSpec account, SchedulingRules rules, Instant now) {
        if (account.equals(rules.accounts().get(account.name()))) {
            return Decision.NOTHING;
        }
        Checks.require(
                account.parent() == null || rules.accounts().containsKey(account.parent()),
                "There is no account '" + account.parent() + "' to be its parent.",
                "Create that first.");
        SchedulingSettings.AccountSet set = new SchedulingSettings.AccountSet(account, now);
        AccountTree tree = set.evolve(rules).tree();
        Checks.require(
                tree.byName().keySet().stream()
                        .allMatch(name -> tree.lineage(name).size() <= AccountTree.DEEPEST),
                "An account would be below itself, or over " + AccountTree.DEEPEST + " deep.",
                "Give it another parent.");
        int members = tree.byName().values().stream()
                .mapToInt(each -> each.listed().size() + each.defaults().size())
                .sum();
        return tree.byName().size() <= MOST_ACCOUNTS && members <= MOST_MEMBERS
                ? Decision.record(set)
                : Decision.refuse(
                        Refusal.Code.OVER_LIMIT,
                        "There may be " + MOST_ACCOUNTS + " accounts, with " + MOST_MEMBERS + " members listed in all.",
                        "Delete some, or name groups in place of their users.");
    }
}

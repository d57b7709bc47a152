package dev.drover.server.scheduler;

import dev.drover.protocol.api.account.AccountSpec;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.entity.Payer;
import java.time.YearMonth;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What each user and each account has been given over time, jobs and VMs together: all that the fair share and budgets go by. */
final class FairShare {
    private static final double HOUR = 3600;

    private final Map<Payer, UseOverTime> byPayer = new HashMap<>();

    /** Each with all the accounts below it. */
    private final Map<String, UseOverTime> byAccount = new HashMap<>();

    private final Map<String, List<AccountSpec>> lineages = new HashMap<>();
    private SchedulingRules rules = SchedulingRules.UNTOUCHED;

    void follow(SchedulingRules next, long nowMillis) {
        byPayer.values().forEach(use -> use.broughtTo(nowMillis, rules));
        rules = next;
        lineages.clear();
        Stream.concat(rules.accounts().keySet().stream(), rules.formerParents().keySet().stream())
                .forEach(name -> lineages.put(name, rules.billedTo(name)));
        byAccount.clear();
        byPayer.forEach((payer, use) ->
                lineage(payer).forEach(account -> of(account, nowMillis).add(use)));
    }

    List<AccountSpec> lineage(Payer payer) {
        return lineages.getOrDefault(payer.account(), List.of());
    }

    private UseOverTime of(AccountSpec account, long nowMillis) {
        return byAccount
                .computeIfAbsent(account.name(), first -> new UseOverTime(nowMillis))
                .broughtTo(nowMillis, rules);
    }

    private void charge(Payer payer, long nowMillis, Consumer<UseOverTime> change) {
        change.accept(byPayer.computeIfAbsent(payer, first -> new UseOverTime(nowMillis))
                .broughtTo(nowMillis, rules));
        lineage(payer).forEach(account -> change.accept(of(account, nowMillis)));
    }

    void change(Occupant occupant, int sign, long nowMillis) {
        charge(occupant.shape().payer(), nowMillis, use -> use.change(occupant, sign));
    }

    /** Use from before this scheduler began counts as far as it has not decayed. */
    void remember(Payer payer, Amount seconds, long atMillis, long nowMillis) {
        charge(payer, nowMillis, use -> use.remember(seconds, 1 - UseOverTime.lostIn(nowMillis - atMillis, rules)));
    }

    /** The same for a budget, to which it does not matter whose it was. */
    void rememberSpent(String account, YearMonth month, Amount seconds, long nowMillis) {
        charge(new Payer("", account), nowMillis, use -> use.spend(month, seconds, 1));
    }

    /** For work that was already running when this scheduler first heard of its host. */
    void rememberSinceStart(Occupant occupant, long nowMillis) {
        Amount needs = Amount.of(occupant.shape().needs());
        long since = Math.min(nowMillis, occupant.since().toEpochMilli());
        charge(occupant.shape().payer(), nowMillis, use -> {
            use.remember(needs, UseOverTime.meanLifeSeconds(rules) * UseOverTime.lostIn(nowMillis - since, rules));
            for (long from = since; from < nowMillis; ) {
                YearMonth month = UseOverTime.monthOf(from);
                long until = Math.min(nowMillis, UseOverTime.startOf(month.plusMonths(1)));
                use.spend(month, needs, (until - from) / 1000.0);
                from = until;
            }
        });
    }

    Standing standing(Payer payer, long overdueMillis, long nowMillis) {
        List<AccountSpec> lineage = lineage(payer);
        double[] levels = new double[lineage.size() + 1];
        for (int level = 0; level < lineage.size(); level++) {
            levels[level] = standing(byAccount.get(lineage.get(level).name()), nowMillis)
                    / lineage.get(level).weight();
        }
        levels[lineage.size()] = overdueMillis > 0
                ? -overdueMillis
                : standing(byPayer.get(payer), nowMillis) / rules.share(payer.user());
        return new Standing(lineage, levels);
    }

    private double standing(@Nullable UseOverTime use, long nowMillis) {
        return use == null ? 0 : use.standing(nowMillis, rules);
    }

    double spentHours(AccountSpec account, long nowMillis) {
        return of(account, nowMillis).spent(account.budgetPeriod()).weighed(rules) / HOUR;
    }

    /** What its running jobs will yet be given, if they take their whole walltimes. */
    double promisedHours(AccountSpec account, long nowMillis) {
        return Math.max(0, of(account, nowMillis).promised().weighed(rules)) / HOUR;
    }

    double recentHours(AccountSpec account, long nowMillis) {
        return of(account, nowMillis).recent().weighed(rules) / HOUR;
    }

    /** In seconds, for everyone who has had work. */
    Map<Payer, Amount> recent(long nowMillis) {
        Map<Payer, Amount> recent = new HashMap<>();
        byPayer.forEach((payer, use) ->
                recent.put(payer, use.broughtTo(nowMillis, rules).recent()));
        recent.keySet().removeIf(payer -> payer.user().isEmpty());
        return recent;
    }
}

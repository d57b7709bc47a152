package dev.drover.server.scheduler;

import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.SchedulingRules;
import java.time.Instant;
import java.time.YearMonth;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/** What some work has been given as time has passed: lately, for the fair share, and in all, for a budget. */
final class UseOverTime {
    /** What it has now counts as if for this long, so that users take turns within one instant too. */
    private static final double FORESIGHT_SECONDS = 60;

    private Amount now = Amount.NONE;
    private Amount recent = Amount.NONE;
    private Amount thisMonth = Amount.NONE;
    private Amount thisYear = Amount.NONE;
    private Amount ever = Amount.NONE;

    /** What the jobs that have a walltime have now, and what they will yet be given if they take all of it. */
    private Amount timed = Amount.NONE;

    private Amount promised = Amount.NONE;
    private long atMillis;
    private YearMonth month;
    private long monthEndMillis;

    UseOverTime(long nowMillis) {
        atMillis = nowMillis;
        month = monthOf(nowMillis);
        monthEndMillis = startOf(month.plusMonths(1));
    }

    static YearMonth monthOf(long millis) {
        return YearMonth.from(Instant.ofEpochMilli(millis).atOffset(ZoneOffset.UTC));
    }

    static long startOf(YearMonth month) {
        return month.atDay(1).atStartOfDay().toInstant(ZoneOffset.UTC).toEpochMilli();
    }

    static double meanLifeSeconds(SchedulingRules rules) {
        return rules.halfLifeMillis() / 1000.0 / Math.log(2);
    }

    /** The part of some use that no longer counts after this long. */
    static double lostIn(long millis, SchedulingRules rules) {
        return -Math.expm1(-Math.max(0, millis) / 1000.0 / meanLifeSeconds(rules));
    }

    /** It must come before each change, and before a budget is read. */
    UseOverTime broughtTo(long nowMillis, SchedulingRules rules) {
        while (nowMillis >= monthEndMillis) {
            pass(monthEndMillis, rules);
            month = month.plusMonths(1);
            monthEndMillis = startOf(month.plusMonths(1));
            thisMonth = Amount.NONE;
            thisYear = month.getMonthValue() == 1 ? Amount.NONE : thisYear;
        }
        pass(nowMillis, rules);
        return this;
    }

    private void pass(long untilMillis, SchedulingRules rules) {
        if (untilMillis != atMillis) {
            double seconds = (untilMillis - atMillis) / 1000.0;
            double lost = lostIn(untilMillis - atMillis, rules);
            recent = recent.plus(recent, -lost).plus(now, meanLifeSeconds(rules) * lost);
            spend(month, now, seconds);
            promised = promised.plus(timed, -seconds);
            atMillis = untilMillis;
        }
    }

    void change(Occupant occupant, int sign) {
        Amount needs = Amount.of(occupant.shape().needs());
        now = now.plus(needs, sign);
        Long walltime = occupant.shape().walltimeSeconds();
        if (walltime != null) {
            timed = timed.plus(needs, sign);
            promised = promised.plus(needs, sign * (walltime + (occupant.since().toEpochMilli() - atMillis) / 1000.0));
        }
    }

    /** For use from before the scheduler began, which has been decayed already. */
    void remember(Amount amount, double times) {
        recent = recent.plus(amount, times);
    }

    void spend(YearMonth in, Amount amount, double times) {
        ever = ever.plus(amount, times);
        thisYear = in.getYear() == month.getYear() ? thisYear.plus(amount, times) : thisYear;
        thisMonth = in.equals(month) ? thisMonth.plus(amount, times) : thisMonth;
    }

    /** Both have been brought to the same instant. */
    void add(UseOverTime other) {
        now = now.plus(other.now, 1);
        recent = recent.plus(other.recent, 1);
        thisMonth = thisMonth.plus(other.thisMonth, 1);
        thisYear = thisYear.plus(other.thisYear, 1);
        ever = ever.plus(other.ever, 1);
        timed = timed.plus(other.timed, 1);
        promised = promised.plus(other.promised, 1);
    }

    /** What counts against it in the fair share. */
    double standing(long nowMillis, SchedulingRules rules) {
        double lost = lostIn(nowMillis - atMillis, rules);
        return recent.weighed(rules) * (1 - lost)
                + now.weighed(rules) * (meanLifeSeconds(rules) * lost + FORESIGHT_SECONDS);
    }

    Amount recent() {
        return recent;
    }

    Amount spent(@Nullable String period) {
        return period == null ? ever : period.equals("year") ? thisYear : thisMonth;
    }

    Amount promised() {
        return promised;
    }
}

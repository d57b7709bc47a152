package dev.drover.server.entity;

import dev.drover.protocol.agent.Pace;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;

/** When each of an actor's debts is next to be sent. Lost in a restart, which only makes them all due. */
public final class Reminders {
    private static final long FIRST_GAP_MILLIS = 2_000;
    private static final long LONGEST_GAP_MILLIS = 30_000;
    private static final long SCATTER = 1_000_003;
    private static final long NEVER = Long.MAX_VALUE;

    private final Map<Mail, Reminder> reminders = new HashMap<>();
    private final Supplier<Pace> pace;
    private boolean allDue = true;
    private Supplier<List<Debt>> owedBefore = List::of;
    private int round;
    private int unreceived;

    /** It may be too early, after a receipt, but never too late. */
    private long firstDueMillis = NEVER;

    private static final class Reminder {
        long dueMillis;
        long gapMillis;
        int round;

        Reminder(long dueMillis, long gapMillis) {
            this.dueMillis = dueMillis;
            this.gapMillis = gapMillis;
        }
    }

    public Reminders() {
        this(() -> Pace.USUAL);
    }

    /** A slower pace stretches every gap. */
    public Reminders(Supplier<Pace> pace) {
        this.pace = pace;
    }

    /** Forgets what is no longer owed, and gives what must be sent now. The time is from any steady clock. */
    public List<Debt> due(List<Debt> debts, long nowMillis) {
        if (allDue) {
            reminders.clear();
        }
        round++;
        int slowdown = pace.get().slowdown();
        Set<Debt> old = allDue && slowdown > 1 ? new HashSet<>(owedBefore.get()) : Set.of();
        owedBefore = List::of;
        unreceived = 0;
        firstDueMillis = NEVER;
        List<Debt> due = new ArrayList<>();
        for (Debt debt : debts) {
            Reminder reminder = reminders.computeIfAbsent(
                    debt.mail(), fresh -> first(debt, old.contains(debt), nowMillis, slowdown));
            if (reminder.dueMillis <= nowMillis) {
                due.add(debt);
                reminder.dueMillis = nowMillis + reminder.gapMillis * slowdown;
                reminder.gapMillis = Math.min(2 * reminder.gapMillis, LONGEST_GAP_MILLIS);
            }
            unreceived += reminder.dueMillis == NEVER || reminder.round == round ? 0 : 1;
            reminder.round = round;
            firstDueMillis = Math.min(firstDueMillis, reminder.dueMillis);
        }
        reminders.values().removeIf(reminder -> reminder.round != round);
        allDue = false;
        return due;
    }

    private Reminder first(Debt debt, boolean old, long nowMillis, int slowdown) {
        long longest = LONGEST_GAP_MILLIS * slowdown;
        if (debt.terms() == Debt.Terms.ROUTINE && !allDue) {
            return new Reminder(nowMillis + longest, LONGEST_GAP_MILLIS);
        } else if (debt.terms() == Debt.Terms.STANDING && old) {
            return new Reminder(
                    nowMillis + Math.floorMod(debt.mail().hashCode() * SCATTER, longest), LONGEST_GAP_MILLIS);
        }
        return new Reminder(nowMillis, FIRST_GAP_MILLIS);
    }

    /** Whether the same debts as last time may call for anything. */
    public boolean anyDue(long nowMillis) {
        return allDue || firstDueMillis <= nowMillis;
    }

    public void received(Mail mail) {
        Reminder reminder = reminders.get(mail);
        if (reminder != null && reminder.dueMillis != NEVER) {
            reminder.dueMillis = NEVER;
            unreceived--;
        }
    }

    public boolean allReceived() {
        return unreceived == 0;
    }

    /** It is given what was owed until now, since a standing debt that is newer than this has never been sent. */
    public void makeAllDue(Supplier<List<Debt>> owed) {
        allDue = true;
        owedBefore = owed;
    }

    /** Empty when nothing more will be sent, so that the actor may sleep. */
    public OptionalLong nextDueMillis() {
        return allReceived() ? OptionalLong.empty() : OptionalLong.of(firstDueMillis);
    }
}

package dev.drover.server.entity;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** When each of an actor's debts is next to be sent. Lost in a restart, which only makes them all due. */
public final class Reminders {
    private static final long FIRST_GAP_MILLIS = 2_000;
    private static final long LONGEST_GAP_MILLIS = 30_000;
    private static final long NEVER = Long.MAX_VALUE;

    private Map<Mail, Reminder> reminders = new HashMap<>();
    private boolean allDue = true;

    private record Reminder(long dueMillis, long gapMillis) {}

    /** Forgets what is no longer owed, and gives what must be sent now. The time is from any steady clock. */
    public List<Debt> due(List<Debt> debts, long nowMillis) {
        Map<Mail, Reminder> next = new HashMap<>();
        List<Debt> due = new ArrayList<>();
        for (Debt debt : debts) {
            Reminder reminder = allDue ? null : reminders.get(debt.mail());
            if (reminder == null) {
                boolean canWait = debt.terms() == Debt.Terms.ROUTINE && !allDue;
                reminder = canWait
                        ? new Reminder(nowMillis + LONGEST_GAP_MILLIS, LONGEST_GAP_MILLIS)
                        : new Reminder(nowMillis, FIRST_GAP_MILLIS);
            }
            if (reminder.dueMillis() <= nowMillis) {
                due.add(debt);
                reminder = new Reminder(
                        nowMillis + reminder.gapMillis(), Math.min(2 * reminder.gapMillis(), LONGEST_GAP_MILLIS));
            }
            next.put(debt.mail(), reminder);
        }
        reminders = next;
        allDue = false;
        return due;
    }

    public void received(Mail mail) {
        reminders.replace(mail, new Reminder(NEVER, 0));
    }

    public void makeAllDue() {
        allDue = true;
    }

    /** Empty when nothing more will be sent, so that the actor may sleep. */
    public OptionalLong nextDueMillis() {
        return reminders.values().stream()
                .mapToLong(Reminder::dueMillis)
                .filter(due -> due != NEVER)
                .min();
    }
}

package dev.drover.server.runtime;

import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/** When each of an entity's pending messages is next to be sent. It is kept in memory only. */
final class ResendSchedule {
    static final long NEVER = Long.MAX_VALUE;

    private static final long FIRST_GAP_MILLIS = 2_000;
    private static final long LONGEST_GAP_MILLIS = 30_000;

    /** An array that is woken has one for each running member, and each makes that member recover. */
    private static final int WAKES_AT_ONCE = 64;

    private static final long NEXT_WAKES_MILLIS = 100;

    private Map<Mail, Entry> entries = new LinkedHashMap<>();
    private final Map<Long, Entry> awaitingReceipt = new HashMap<>();
    private long lastReceipt;
    private int unfinished;

    /** It may be too early, after a receipt, but never too late. */
    private long firstDueMillis = NEVER;

    /** The number of the receipt to ask for is 0 if there is none. */
    record Due(Mail mail, long receipt) {}

    private static final class Entry {
        final PendingMessage message;
        long dueMillis;
        long gapMillis = FIRST_GAP_MILLIS;
        long receipt;

        Entry(PendingMessage message, long dueMillis) {
            this.message = message;
            this.dueMillis = dueMillis;
        }

        boolean isWake() {
            return message.sent() == PendingMessage.Sent.WHEN_WOKEN;
        }
    }

    /** An entity is passivated only once it has every receipt. After any other end, it is woken. */
    void recovered(List<PendingMessage> pending, long nowMillis) {
        follow(pending, message -> message.sent() == PendingMessage.Sent.UNTIL_DONE ? nowMillis : NEVER);
    }

    /** Forgets what is no longer pending. What is new is due at once, unless it is only for a wake. */
    void changed(List<PendingMessage> pending, long nowMillis) {
        follow(pending, message -> message.sent() == PendingMessage.Sent.WHEN_WOKEN ? NEVER : nowMillis);
    }

    private void follow(List<PendingMessage> pending, ToLongFunction<PendingMessage> firstDue) {
        Map<Mail, Entry> next = new LinkedHashMap<>();
        for (PendingMessage message : pending) {
            Entry known = entries.get(message.mail());
            next.put(
                    message.mail(),
                    known != null && known.message.sent() == message.sent()
                            ? entries.remove(message.mail())
                            : next.getOrDefault(message.mail(), new Entry(message, firstDue.applyAsLong(message))));
        }
        entries.values().forEach(gone -> awaitingReceipt.remove(gone.receipt));
        entries = next;
        count();
    }

    void makeAllDue(long nowMillis) {
        for (Entry entry : entries.values()) {
            // A receipt that is on its way may be from a receiver that has since forgotten.
            awaitingReceipt.remove(entry.receipt);
            entry.receipt = 0;
            entry.dueMillis = nowMillis;
            entry.gapMillis = FIRST_GAP_MILLIS;
        }
        count();
    }

    List<Due> takeDue(long nowMillis) {
        if (firstDueMillis > nowMillis) {
            return List.of();
        }
        List<Due> due = new ArrayList<>();
        long wakes = awaitingReceipt.values().stream().filter(Entry::isWake).count();
        for (Entry entry : entries.values()) {
            if (entry.dueMillis <= nowMillis && entry.isWake() && entry.receipt == 0 && ++wakes > WAKES_AT_ONCE) {
                entry.dueMillis = nowMillis + NEXT_WAKES_MILLIS;
            } else if (entry.dueMillis <= nowMillis) {
                if (entry.receipt == 0 && entry.message.sent() != PendingMessage.Sent.UNTIL_DONE) {
                    entry.receipt = ++lastReceipt;
                    awaitingReceipt.put(entry.receipt, entry);
                }
                due.add(new Due(entry.message.mail(), entry.receipt));
                entry.dueMillis = nowMillis + entry.gapMillis;
                entry.gapMillis = Math.min(2 * entry.gapMillis, LONGEST_GAP_MILLIS);
            }
        }
        count();
        return due;
    }

    void received(long receipt) {
        Entry entry = awaitingReceipt.remove(receipt);
        if (entry != null) {
            entry.dueMillis = NEVER;
            unfinished--;
        }
    }

    long nextDueMillis() {
        return unfinished == 0 ? NEVER : firstDueMillis;
    }

    private void count() {
        unfinished = 0;
        firstDueMillis = NEVER;
        for (Entry entry : entries.values()) {
            unfinished += entry.dueMillis == NEVER ? 0 : 1;
            firstDueMillis = Math.min(firstDueMillis, entry.dueMillis);
        }
    }
}

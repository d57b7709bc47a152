package dev.drover.server.entity;

/** A message that a state still needs someone to act on. Any message can be lost, so it is sent until that is known. */
public record PendingMessage(Mail mail, Sent sent) {
    public enum Sent {
        /** At once, and again until the state no longer names it. */
        UNTIL_DONE,
        /** At once, and again until its receiver gives a receipt. */
        UNTIL_RECEIVED,
        /** Only when the entity is woken because something may have been lost, and then until a receipt. */
        WHEN_WOKEN
    }

    public static PendingMessage untilDone(Mail mail) {
        return new PendingMessage(mail, Sent.UNTIL_DONE);
    }

    public static PendingMessage untilReceived(Mail mail) {
        return new PendingMessage(mail, Sent.UNTIL_RECEIVED);
    }

    public static PendingMessage whenWoken(Mail mail) {
        return new PendingMessage(mail, Sent.WHEN_WOKEN);
    }

    public static PendingMessage toScheduler(Command command) {
        return untilReceived(new Mail(Address.SCHEDULER, command));
    }

    public boolean isForScheduler() {
        return mail.to().equals(Address.SCHEDULER);
    }

    /** The scheduler's are read from the catalog instead. */
    public boolean needsWakingAfterFailover() {
        return sent != Sent.WHEN_WOKEN && !isForScheduler();
    }
}

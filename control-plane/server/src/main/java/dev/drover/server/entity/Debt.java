package dev.drover.server.entity;

/** Mail that a state still owes, and how pressing it is. */
public record Debt(Mail mail, Terms terms) {

    public enum Terms {
        /** Sent at once, and again until the state moves on. */
        PRESSING,
        /** Like that, but long since acted on as a rule. A crowded server does not send them all at once when it recovers. */
        STANDING,
        /** A safety net: sent now and then, and when the actor is woken. */
        ROUTINE,
        /** Sent at once, and again until the scheduler gives a receipt. The actor may then sleep. */
        UNTIL_RECEIVED
    }

    public static Debt pressing(Mail mail) {
        return new Debt(mail, Terms.PRESSING);
    }

    public static Debt standing(Mail mail) {
        return new Debt(mail, Terms.STANDING);
    }

    public static Debt routine(Mail mail) {
        return new Debt(mail, Terms.ROUTINE);
    }

    public static Debt toScheduler(Command command) {
        return new Debt(new Mail(Address.SCHEDULER, command), Terms.UNTIL_RECEIVED);
    }
}

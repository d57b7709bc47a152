package dev.drover.persistence.journal;

/** Stands in a replay where an event is missing or cannot be read. Nothing that follows it can be trusted. */
public record Damage(String why) {
    public static Damage missing(long number) {
        return new Damage("event " + number + " is missing");
    }

    public static Damage of(long number, Throwable failure) {
        return new Damage("event " + number + " cannot be applied: " + failure);
    }
}

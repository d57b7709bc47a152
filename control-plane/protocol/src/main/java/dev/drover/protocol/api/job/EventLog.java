package dev.drover.protocol.api.job;

/** How HTCondor's log of events names a job. */
public final class EventLog {
    private EventLog() {}

    /** {@code 041.003.000} for 41.3. */
    public static String job(String id) {
        String[] parts = id.split("\\.", 2);
        return padded(parts[0]) + "." + padded(parts.length == 1 ? "0" : parts[1]) + ".000";
    }

    private static String padded(String number) {
        return "0".repeat(Math.max(0, 3 - number.length())) + number;
    }
}

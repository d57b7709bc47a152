package dev.drover.persistence.notice;

/** What became of one try to send a notice. The words, which may be another program's, are made one short line. */
public record Delivery(Result result, String why) {
    public static final Delivery SENT = new Delivery(Result.SENT, "");

    private static final int LONGEST_WHY = 400;

    public enum Result {
        SENT,
        /** For good, so it is dropped. */
        REFUSED,
        /** It is tried again later, and the others go ahead. */
        DEFERRED,
        /** It is tried again later, and the others wait too. */
        CHANNEL_DOWN
    }

    public Delivery {
        why = why.substring(0, Math.min(why.length(), LONGEST_WHY))
                .replaceAll("[\\s\\p{Cc}]+", " ")
                .strip();
    }
}

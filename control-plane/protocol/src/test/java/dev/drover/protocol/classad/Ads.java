package dev.drover.protocol.classad;

import java.time.Instant;

/** Short ways to write ads and evaluate in them. */
final class Ads {
    static final Instant NOW = Instant.ofEpochSecond(1_700_000_000);

    private Ads() {}

    /** From {@code NAME=EXPR} pairs. */
    static Ad ad(String... attributes) {
        Ad.Builder ad = Ad.builder();
        for (String attribute : attributes) {
            String[] pair = attribute.split("=", 2);
            ad.put(pair[0], Expression.parse(pair[1]));
        }
        return ad.build();
    }

    static Value evaluate(String text) {
        return evaluate(text, Ad.EMPTY);
    }

    static Value evaluate(String text, Ad my) {
        return Expression.parse(text).evaluate(my, Ad.EMPTY, NOW);
    }
}

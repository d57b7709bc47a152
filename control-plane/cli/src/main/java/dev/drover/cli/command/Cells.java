package dev.drover.cli.command;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.protocol.Durations;
import dev.drover.protocol.Sizes;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** The API's sizes, times and loads as words without spaces, so that a table's columns can be split on blanks. */
public final class Cells {
    private Cells() {}

    public static @Nullable String size(Document object, String field) {
        return object.has(field) ? size(object.number(field)) : null;
    }

    public static String size(long bytes) {
        return Sizes.format(bytes).replace(" ", "");
    }

    public static @Nullable String load(Document object, String field) {
        return object.has(field) ? load(object.real(field)) : null;
    }

    public static String load(double cpus) {
        return BigDecimal.valueOf(cpus).setScale(2, RoundingMode.HALF_UP).toPlainString();
    }

    public static @Nullable String seconds(Document object, String field) {
        return object.has(field) ? Durations.format(Duration.ofMillis(Math.round(object.real(field) * 1000))) : null;
    }

    /** One of the object's words of state, marked if it may be out of date. */
    public static String marked(Document object, String field) {
        return object.text(field) + (object.has("staleReason") ? ",stale" : "");
    }

    /** The detail of a row, led by why it may be out of date. */
    public static @Nullable String detail(Document object, @Nullable String rest) {
        String stale = object.find("staleReason");
        return stale == null || (rest != null && rest.contains(stale))
                ? rest
                : rest == null ? stale : stale + "; " + rest;
    }

    public static @Nullable String age(Document object, String field) {
        return since(object.time(field), Instant.now());
    }

    public static @Nullable String since(@Nullable Instant start, Instant end) {
        return start == null ? null : Durations.format(Duration.between(start, end));
    }

    public static @Nullable String joined(Collection<String> words, String separator) {
        return words.isEmpty() ? null : String.join(separator, words);
    }

    /** A list of names, with the words for one that is absent and for one that is empty. */
    public static String names(Document document, String field, String absent, String empty) {
        return document.has(field)
                ? requireNonNullElse(joined(document.list(field, String.class), ", "), empty)
                : absent;
    }
}

package dev.drover.cli.reading;

import dev.drover.cli.client.Document;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Named resources, as a spec has them. */
public final class Counts {
    private Counts() {}

    /** With so many in {@code resources}, unless that is none. */
    public static Document with(Document spec, String name, long count) {
        return count == 0
                ? spec
                : spec.with("resources", spec.object("resources").with(name, count));
    }

    /** The same for one that only some sites have. The count is read only where it is known. */
    public static Document withIfKnown(
            Document spec, Directive from, String name, LongSupplier count, Warnings warnings) {
        return warnings.resource(from, name)
                .map(known -> with(spec, known, count.getAsLong()))
                .orElse(spec);
    }

    /** A whole number, or a size such as {@code 10G} or {@code 10gb}. */
    public static long read(Directive from, String text) {
        Matcher count = Pattern.compile("(?i)(\\d{1,18})(?:([kmgtp])b?|b)?").matcher(text.strip());
        if (!count.matches()) {
            throw from.invalid("Give a whole number, or a size such as 10G.");
        }
        return from.bytes(count.group(1), count.group(2) == null ? 1 : Directive.unit(count.group(2)));
    }
}

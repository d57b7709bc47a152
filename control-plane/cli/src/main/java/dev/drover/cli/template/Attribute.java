package dev.drover.cli.template;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.api.Checks;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One attribute of a template, in either form.
 *
 * @param name in capitals
 * @param path how a message names it, such as {@code DISK/SIZE}
 * @param items those of a vector; absent for a single value
 */
record Attribute(
        String name,
        String path,
        int line,
        String value,
        @Nullable List<Attribute> items) implements Warnings.Subject {
    static Attribute single(@Nullable String vector, String name, int line, String value) {
        String capitals = name.toUpperCase(Locale.ROOT);
        return new Attribute(
                capitals,
                (vector == null ? "" : Checks.shortened(vector.toUpperCase(Locale.ROOT)) + "/")
                        + Checks.shortened(capitals),
                line,
                value,
                null);
    }

    static Attribute vector(String name, int line, List<Attribute> items) {
        Attribute named = single(null, name, line, "");
        return new Attribute(named.name, named.path, line, "", List.copyOf(items));
    }

    /** It asks for nothing. */
    boolean isEmpty() {
        return items == null ? value.isBlank() : items.stream().allMatch(Attribute::isEmpty);
    }

    String text() {
        if (items != null) {
            throw refused("cannot be a vector.", "Write " + name + " = \"value\".");
        }
        return value.strip();
    }

    List<Attribute> vector() {
        if (items == null && !isEmpty()) {
            throw refused("must be a vector.", "Write " + name + " = [ NAME = \"value\", ... ].");
        }
        return requireNonNullElse(items, List.of());
    }

    boolean is(String pattern) {
        return text().toLowerCase(Locale.ROOT).matches(pattern);
    }

    boolean isYes() {
        if (!is("yes|true|1|no|false|0|")) {
            throw refused("is " + quoted() + ".", "Write YES or NO.");
        }
        return is("yes|true|1");
    }

    long whole(long least, long most, String unit) {
        if (!is("\\d{1,18}") || Long.parseLong(text()) < least || Long.parseLong(text()) > most) {
            throw refused(
                    "is " + quoted() + ".",
                    "Give a whole number of " + unit + " from " + least + " to " + most + ", with no suffix.");
        }
        return Long.parseLong(text());
    }

    /** Its text as {@code reader} reads it, whose refusal is given this line. */
    <T> T checked(Function<String, T> reader) {
        try {
            return reader.apply(text());
        } catch (RefusedException e) {
            throw refused("cannot be " + quoted() + ".", e.refusal().remedy());
        }
    }

    long mebibytes(long least) {
        return whole(least, 1 << 30, "MiB") << 20;
    }

    String quoted() {
        return "'" + Checks.shortened(value.strip()) + "'";
    }

    /** {@code cause} continues a sentence that begins with the attribute's name. */
    Fault refused(String cause, String remedy) {
        return new Fault(line, path + " " + cause + " " + remedy);
    }

    @Override
    public String label() {
        return path();
    }
}

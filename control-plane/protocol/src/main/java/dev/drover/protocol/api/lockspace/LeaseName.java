package dev.drover.protocol.api.lockspace;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.api.Checks;
import org.jspecify.annotations.Nullable;

/** A lease's whole name, {@code LOCKSPACE/NAME}. */
public record LeaseName(String lockspace, String name) {
    /** As much as sanlock's records hold. */
    private static final int LONGEST = 48;

    public static LeaseName parse(@Nullable String text) {
        String[] parts = String.valueOf(text).split("/", -1);
        Checks.require(
                parts.length == 2,
                "'" + Checks.shortened(String.valueOf(text)) + "' is not a lease's name.",
                "Write it as LOCKSPACE/NAME.");
        return new LeaseName(part("The lockspace's name", parts[0]), part("The lease's name", parts[1]));
    }

    public static String part(String field, @Nullable String name) {
        Checks.require(
                name != null && name.length() <= LONGEST,
                field + " is missing or too long.",
                "Give one of up to " + LONGEST + " characters.");
        return Checks.label(field, requireNonNull(name));
    }

    @Override
    public String toString() {
        return lockspace + "/" + name;
    }
}

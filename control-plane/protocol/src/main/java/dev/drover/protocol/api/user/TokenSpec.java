package dev.drover.protocol.api.user;

import dev.drover.protocol.api.Checks;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A token to make.
 *
 * @param user the caller by default
 * @param lifetimeSeconds 90 days by default
 */
public record TokenSpec(
        @Nullable String user,
        @Nullable String note,
        @Nullable Long lifetimeSeconds) {
    private static final int LONGEST_NOTE = 256;

    public TokenSpec checked() {
        Checks.text("user", user);
        Checks.text("note", note);
        Checks.require(
                note == null || (note.length() <= LONGEST_NOTE && note.chars().noneMatch(Character::isISOControl)),
                "note is too long or holds a control character.",
                "Use one line of at most " + LONGEST_NOTE + " characters.");
        Checks.range(
                "lifetimeSeconds", lifetimeSeconds, 1, Duration.ofDays(3650).toSeconds());
        return this;
    }

    public Duration lifetime() {
        return lifetimeSeconds == null ? Duration.ofDays(90) : Duration.ofSeconds(lifetimeSeconds);
    }
}

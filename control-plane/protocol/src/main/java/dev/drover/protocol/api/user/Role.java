package dev.drover.protocol.api.user;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What a user may do. Each role may do all that those before it may. */
public enum Role {
    VIEWER,
    USER,
    OPERATOR,
    ADMIN;

    public static Role named(@Nullable String name) {
        return Arrays.stream(values())
                .filter(role -> role.toString().equals(name))
                .findFirst()
                .orElseThrow(() -> Refusal.invalid(
                                name == null
                                        ? "role is missing."
                                        : "There is no role '" + Checks.shortened(name) + "'.",
                                "Give viewer, user, operator or admin.")
                        .exception());
    }

    @JsonValue
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

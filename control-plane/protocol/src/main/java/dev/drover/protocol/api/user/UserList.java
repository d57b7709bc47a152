package dev.drover.protocol.api.user;

import dev.drover.protocol.api.Checks;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Who may use a network or a lease. */
public record UserList(List<String> users) {
    public static final String EVERYONE = "*";
    private static final int MOST = 1000;

    public UserList checked() {
        Checks.require(users != null, "users is missing.", "Give a list of names, or [\"*\"] for everyone.");
        check(users);
        return this;
    }

    public static void check(@Nullable List<String> users) {
        if (users != null) {
            Checks.range("The number of users", users.size(), 0, MOST);
            users.stream().filter(user -> !EVERYONE.equals(user)).forEach(UserSpec::account);
        }
    }

    /** As a network keeps it: with no list for everyone. */
    public static @Nullable List<String> unlessEveryone(@Nullable List<String> users) {
        return users == null || users.contains(EVERYONE) ? null : users;
    }
}

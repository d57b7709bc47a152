package dev.drover.protocol.api.user;

import dev.drover.protocol.api.Checks;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Who may use something: users, Unix groups as {@code @NAME}, and the members of accounts as {@code account:NAME}. */
public record UserList(List<String> users) {
    public static final String EVERYONE = "*";
    public static final String GROUP = "@";
    public static final String ACCOUNT = "account:";
    private static final int MOST = 1000;

    public UserList checked() {
        Checks.require(users != null, "users is missing.", "Give a list of names, or [\"*\"] for everyone.");
        check(users);
        return this;
    }

    public static void check(@Nullable List<String> users) {
        if (users != null) {
            Checks.range("The number of users", users.size(), 0, MOST);
            Checks.texts("users", users);
            users.stream().filter(user -> !EVERYONE.equals(user)).forEach(UserList::checkEntry);
        }
    }

    public static void checkEntry(String entry) {
        if (entry.startsWith(ACCOUNT)) {
            Checks.label("The account", entry.substring(ACCOUNT.length()));
        } else {
            checkUserOrGroup(entry);
        }
    }

    public static void checkUserOrGroup(String entry) {
        UserSpec.account(entry.startsWith(GROUP) ? entry.substring(1) : entry);
    }

    public static void checkUser(String entry) {
        Checks.require(
                !entry.startsWith(GROUP),
                Checks.shortened(entry) + " is a group, and only users can be named here.",
                "Name its users, or an account that has it as a member.");
        UserSpec.account(entry);
    }

    public static boolean namesGroup(@Nullable List<String> entries) {
        return entries != null && entries.stream().anyMatch(entry -> entry.startsWith(GROUP));
    }

    /** As a network keeps it: with no list for everyone. */
    public static @Nullable List<String> unlessEveryone(@Nullable List<String> users) {
        return users == null || users.contains(EVERYONE) ? null : users;
    }
}

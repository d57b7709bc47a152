package dev.drover.protocol.api;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A user to add.
 *
 * @param name the Unix account that their jobs run as
 * @param role {@code user} by default
 * @param allowRoot must be given to add root
 */
public record UserSpec(String name, @Nullable String role, boolean allowRoot) {
    private static final Pattern ACCOUNT = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9._@-]{0,63}");

    public static boolean isAccount(@Nullable String name) {
        return name != null && ACCOUNT.matcher(name).matches() && !name.matches("\\d+");
    }

    public static String account(String name) {
        Checks.require(
                isAccount(name),
                "name is missing, or is not that of a Unix account.",
                "Use up to 64 letters, digits, dots, dashes, underscores and at signs, and not only digits.");
        return name;
    }

    public UserSpec checked() {
        account(name);
        Checks.require(
                allowRoot || !name.equals("root"),
                "The jobs of a user named root would run as root on every host.",
                "If that is meant, give allowRoot (--allow-root).");
        return new UserSpec(name, (role == null ? Role.USER : Role.named(role)).toString(), allowRoot);
    }
}

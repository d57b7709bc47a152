package dev.drover.protocol.api.user;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A user to add.
 *
 * @param name the Unix account that their jobs run as
 * @param role {@code user} by default
 * @param allowRoot must be given to add root
 * @param hosts the only ones whose sockets give this account a token. When absent they stay as they are: at first every host, and for root none. {@code *} is every host */
public record UserSpec(
        String name,
        @Nullable String role,
        boolean allowRoot,
        @Nullable List<String> hosts) {
    /** Active Directory gives names such as {@code DOMAIN\first last}, {@code DOMAIN+josé} and {@code machine$}. */
    private static final Pattern ACCOUNT = Pattern.compile("[\\p{L}0-9_][\\p{L}\\p{M}0-9._@+\\\\ -]{0,127}(?<! )\\$?");

    public static boolean isAccount(@Nullable String name) {
        return name != null && ACCOUNT.matcher(name).matches() && !name.matches("\\d+");
    }

    public static String account(String name) {
        Checks.require(
                isAccount(name),
                "name is missing, or is not that of a Unix account.",
                "Use up to 128 letters, digits, inner blanks and any of . - _ @ + \\, and not only digits.");
        return name;
    }

    public UserSpec checked() {
        account(name);
        Checks.require(
                allowRoot || !name.equals("root"),
                "The jobs of a user named root would run as root on every host.",
                "If that is meant, give allowRoot (--allow-root).");
        if (hosts != null) {
            Checks.range("The number of hosts", hosts.size(), 0, 1000);
            hosts.stream()
                    .filter(host -> !UserList.EVERYONE.equals(host) || name.equals("root"))
                    .forEach(host -> Checks.label("hosts", requireNonNullElse(host, "")));
        }
        return new UserSpec(name, (role == null ? Role.USER : Role.named(role)).toString(), allowRoot, hosts);
    }
}

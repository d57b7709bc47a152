package dev.drover.cli.slurmtools;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The numbers and the group of a job's owner, which only this machine's own accounts can give. */
final class UnixAccounts {
    private static final Pattern ID =
            Pattern.compile("uid=(\\d+).*? gid=(\\d+)(?:\\((.*?)\\))? groups=.*", Pattern.DOTALL);
    private static final Account UNKNOWN = new Account("65534", "nobody", "65534");
    private static final Map<String, Account> KNOWN = new HashMap<>();

    record Account(String uid, String group, String gid) {}

    private UnixAccounts() {}

    static synchronized Account of(String user) {
        return KNOWN.computeIfAbsent(user, UnixAccounts::lookUp);
    }

    private static Account lookUp(String user) {
        ProcessBuilder id = new ProcessBuilder("id", "--", user).redirectError(ProcessBuilder.Redirect.DISCARD);
        id.environment().remove("LANGUAGE");
        try (InputStream printed = id.start().getInputStream()) {
            Matcher found = ID.matcher(new String(printed.readAllBytes(), UTF_8));
            return found.matches()
                    ? new Account(found.group(1), requireNonNullElse(found.group(3), found.group(2)), found.group(2))
                    : UNKNOWN;
        } catch (IOException e) {
            return UNKNOWN;
        }
    }
}

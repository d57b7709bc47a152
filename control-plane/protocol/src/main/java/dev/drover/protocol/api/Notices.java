package dev.drover.protocol.api;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the owner of a job or a VM wants to be told of.
 *
 * @param events some of begin, end, fail and requeue, and of limit-50, limit-80 and limit-90, which are for when so many
 *     per cent of the walltime have passed. An end includes a failure
 * @param mail addresses, or names in the site's domain. By default it is the owner
 */
public record Notices(List<String> events, @Nullable List<String> mail) {
    private static final int MOST_ADDRESSES = 10;

    public void check() {
        Checks.require(events != null, "notices has no events.", "Give some, such as [\"end\"].");
        Checks.range("The number of notices.events", events.size(), 0, 20);
        Checks.texts("notices.events", events);
        events.forEach(event -> Checks.oneOf(
                "notices.events", event, "begin", "end", "fail", "requeue", "limit-50", "limit-80", "limit-90"));
        Checks.texts("notices.mail", mail);
        List<String> addresses = requireNonNullElse(mail, List.of());
        Checks.range("The number of notices.mail", addresses.size(), 0, MOST_ADDRESSES);
        addresses.forEach(address -> Checks.require(
                isAddress(address),
                "notices.mail has '" + Checks.shortened(address) + "', which is no mail address.",
                "Give one such as ada@example.org."));
    }

    public static boolean isAddress(String text) {
        return text.matches("[\\w.+'=-]{1,64}(@[A-Za-z0-9.-]{1,253})?");
    }
}

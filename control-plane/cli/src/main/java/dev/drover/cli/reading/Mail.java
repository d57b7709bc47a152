package dev.drover.cli.reading;

import dev.drover.cli.client.Document;
import dev.drover.cli.syntax.Values;
import dev.drover.protocol.api.Notices;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a file says of mail. A job is never refused for that, since templates come with addresses that are still to be filled in. */
public final class Mail {
    private Mail() {}

    /** {@code meanings} has each word of that system, in lower case, with the events that it stands for. */
    public static @Nullable Document notices(
            Directive when,
            List<String> words,
            Map<String, String> meanings,
            @Nullable Directive to,
            Warnings warnings) {
        Set<String> events = new LinkedHashSet<>();
        for (String word : words) {
            String meant = meanings.get(word.strip().toLowerCase(Locale.ROOT));
            if (meant == null) {
                warnings.ignored(when.part(when.name() + " " + word, ""), "Drover has no such notice");
            } else {
                events.addAll(Values.names(meant));
            }
        }
        List<String> addresses =
                to == null ? List.of() : Values.names(to.value().replace("\"", ""));
        if (to != null
                && !events.isEmpty()
                && (addresses.size() > 10 || !addresses.stream().allMatch(Notices::isAddress))) {
            warnings.add(to, "is not a list of up to 10 mail addresses, so no mail is sent.");
            return null;
        }
        return events.isEmpty()
                ? null
                : Document.empty()
                        .with("events", List.copyOf(events))
                        .with("mail", addresses.isEmpty() ? null : addresses);
    }
}

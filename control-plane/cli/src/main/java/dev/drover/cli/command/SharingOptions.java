package dev.drover.cli.command;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Counts;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.Notices;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** The flags with which a job or a VM names its account, its reservation, what else it takes, and what to tell its owner. */
public final class SharingOptions {
    public static final Option ACCOUNT =
            Option.of("--account", "ACCOUNT", "The account to charge (default: your own default)");
    public static final Option RESERVATION =
            Option.of("--reservation", "NAME", "Run in this reservation, and only there");
    private static final Option RESOURCE = Option.of(
                    "--resource",
                    "NAME=N",
                    "Take so many of a licence, or of a host's resource such as gpu:a100; repeat for more")
            .repeated();
    private static final Option NOTIFY = Option.of(
            "--notify",
            "EVENTS",
            "Send a notice at some of begin, end, fail, requeue, limit-50, limit-80 and limit-90");
    private static final Option MAIL_TO = Option.of("--mail-to", "ADDRESS,...", "To whom (default: you)");

    public static final List<Option> ALL = List.of(ACCOUNT, RESERVATION, RESOURCE, NOTIFY, MAIL_TO);

    private SharingOptions() {}

    public static Document over(Document spec, Arguments given) {
        if (given.has(MAIL_TO) && !given.has(NOTIFY)) {
            throw Failure.usage("--mail-to does not say when. Add --notify end.");
        }
        Document all = spec;
        for (Map.Entry<String, Long> resource : given.readAll(RESOURCE, SharingOptions::resource)) {
            all = Counts.with(all, resource.getKey(), resource.getValue());
        }
        return all.with("account", given.text(ACCOUNT))
                .with("reservation", given.text(RESERVATION))
                .with(
                        "notices",
                        given.has(NOTIFY)
                                ? Document.empty()
                                        .with("events", given.read(NOTIFY, SharingOptions::events))
                                        .with("mail", given.read(MAIL_TO, Values::names))
                                : null);
    }

    private static Map.Entry<String, Long> resource(String text) {
        String[] parts = text.split("=", 2);
        Checks.require(parts.length == 2, "It does not say how many.", "Write it like matlab=2.");
        return Map.entry(
                Checks.resourceName("A resource", parts[0]),
                parts[1].matches("\\d+[A-Za-z]+")
                        ? Values.memory(parts[1])
                        : Values.whole(1, Checks.MOST_BYTES).apply(parts[1]));
    }

    private static List<String> events(String text) {
        List<String> events = Values.names(text.toLowerCase(Locale.ROOT)).stream()
                .flatMap(event -> event.equals("all")
                        ? Stream.of("begin", "end", "requeue")
                        : Stream.of(event.equals("limit") ? "limit-90" : event))
                .toList();
        new Notices(events, null).check();
        return events;
    }
}

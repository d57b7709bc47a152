package dev.drover.cli.command;

import dev.drover.cli.client.Document;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The options that commands of several nouns take. */
public final class SharedOptions {
    public static final Option NAME = Option.of("--name", "NAME", "A name, which commands take in place of the id");
    public static final Option DRY_RUN = Option.flag("--dry-run", "Check and print the specs, and send nothing");
    public static final Option KEY =
            Option.of("--idempotency-key", "KEY", "Repeating the command with this key creates nothing new");
    public static final Option TIMEOUT =
            Option.of("--timeout", "DURATION", "Give up after this long, with exit status 1");
    public static final Option FOLLOW =
            Option.flag("--follow", "Keep printing until it ends").or("-f");
    public static final Option HOST = Option.of("--host", "HOST", "Only those on this host");

    public static final Option LEASE = Option.of(
                    "--lease", "LOCKSPACE/NAME[:shared]", "Hold this lease while it runs; repeat for more")
            .repeated();

    private SharedOptions() {}

    public static @Nullable List<Document> leases(Arguments given) {
        return !given.has(LEASE)
                ? null
                : given.all(LEASE).stream()
                        .map(text -> Document.empty()
                                .with("lease", text.replaceFirst(":shared$", ""))
                                .with("shared", text.endsWith(":shared")))
                        .toList();
    }

    /** The body that sets who may use a network or a lease. */
    public static Document users(Arguments given, Option option) {
        if (!given.has(option)) {
            throw Failure.usage("There is nothing to set. Give --users.");
        }
        return Document.empty().with("users", given.read(option, Values::names));
    }
}

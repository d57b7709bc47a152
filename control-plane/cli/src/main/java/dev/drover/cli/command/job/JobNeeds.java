package dev.drover.cli.command.job;

import dev.drover.cli.client.Document;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import java.util.ArrayList;
import java.util.List;

/** The flags that say what a job needs and when it may start, which both {@code job submit} and {@code job alter} take. */
final class JobNeeds {
    private static final Option CPUS =
            Option.of("--cpus", "N", "CPUs to reserve on each host, such as 4 or 0.5 (default 1)");
    private static final Option MEMORY =
            Option.of("--memory", "SIZE", "Memory to reserve and enforce on each host, such as 512M");
    private static final Option GPUS = Option.of("--gpus", "N", "GPUs to reserve on each host");
    private static final Option NODES = Option.of("--nodes", "N", "How many hosts it needs at once (default 1)");
    private static final Option WALLTIME = Option.of(
            "--walltime", "DURATION", "End it after this long, such as 1h30m. A short one lets it start sooner");
    private static final Option QUEUE =
            Option.of("--queue", "QUEUE", "The queue to wait in; 'drover queue list' has them");
    private static final Option PRIORITY =
            Option.of("--priority", "N", "From -1024 to 1023: the highest of your own jobs goes first");
    static final Option NOT_BEFORE =
            Option.of("--not-before", "TIME", "Its earliest start: 2030-01-31T22:00 here, or a duration from now");
    private static final Option RETRIES = Option.of("--retries", "N", "Run it again so often if it fails");
    private static final Option REQUIREMENTS =
            Option.of("--requirements", "EXPR", "What its hosts must meet, such as 'TARGET.ssd'");
    private static final Option RANK = Option.of("--rank", "EXPR", "Take the hosts for which this is highest");
    private static final Option RERUNNABLE = Option.flag(
            "--rerunnable", "Run it again if it is preempted or its host is down, even if it may still run there");

    private static final Option QOS = Option.of(
            "--qos", "QUEUE", "A second queue, whose priority it gets and whose limits it must keep to as well");

    private JobNeeds() {}

    static Option[] and(List<Option> shared, Option... more) {
        List<Option> all = new ArrayList<>(List.of(
                SharedOptions.NAME,
                CPUS,
                MEMORY,
                GPUS,
                NODES,
                WALLTIME,
                QUEUE,
                QOS,
                PRIORITY,
                NOT_BEFORE,
                RETRIES,
                REQUIREMENTS,
                RANK,
                RERUNNABLE));
        all.addAll(shared);
        all.addAll(List.of(more));
        return all.toArray(new Option[0]);
    }

    static Document over(Document spec, Arguments given) {
        return spec.with("name", given.text(SharedOptions.NAME))
                .with("cpus", given.read(CPUS, Values::cpus))
                .with("memoryBytes", given.read(MEMORY, Values::memory))
                .with("gpus", given.read(GPUS, Values.whole(0, 1024)))
                .with("nodes", given.read(NODES, Values.whole(1, 1000)))
                .with("walltimeSeconds", given.read(WALLTIME, Values::seconds))
                .with("queue", given.text(QUEUE))
                .with("qos", given.text(QOS))
                .with("priority", given.read(PRIORITY, Values.whole(-1024, 1023)))
                .with("notBefore", given.read(NOT_BEFORE, Values::time))
                .with("retries", given.read(RETRIES, Values.whole(0, 100)))
                .with("requirements", given.text(REQUIREMENTS))
                .with("rank", given.text(RANK))
                .with("rerunnable", given.has(RERUNNABLE) ? true : null)
                .with("rerunOnSilence", given.has(RERUNNABLE) ? true : null);
    }
}

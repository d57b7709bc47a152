package dev.drover.protocol.api.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Durations;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.user.UserList;
import dev.drover.protocol.classad.Expression;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A queue, as an operator gives it.
 *
 * @param priority work in a higher queue goes first. VMs count as 0
 * @param preemptible its jobs, which must be rerunnable, fill idle hosts and make way for VMs and for any higher queue. Every queue
 *     that is not preemptible is higher
 * @param defaults for what a job leaves out
 * @param limits the most that one job may ask for. A job that names no memory or walltime gets the limit
 * @param requirements a ClassAd expression that chooses its hosts
 * @param users who may submit to it: users, groups as {@code @NAME}, and work that is charged to {@code account:NAME}. By default, everyone
 * @param maxRunning how many of its jobs may run at once, whoever's they are
 * @param rerunOnSilence for the jobs that leave that out
 */
public record QueueSpec(
        String name,
        @Nullable Integer priority,
        boolean preemptible,
        @Nullable Size defaults,
        @Nullable Size limits,
        @Nullable String requirements,
        @Nullable Integer maxRunningPerUser,
        @Nullable Cpus maxCpusPerUser,
        @Nullable List<String> users,
        @Nullable Boolean rerunOnSilence,
        @Nullable Integer maxRunning) {
    public static final QueueSpec DEFAULT =
            new QueueSpec(JobSpec.DEFAULT_QUEUE, null, false, null, null, null, null, null, null, null, null);

    /** The first three are for each node. */
    public record Size(
            @Nullable Cpus cpus,
            @Nullable Long memoryBytes,
            @Nullable Integer gpus,
            @Nullable Integer nodes,
            @Nullable Long walltimeSeconds) {
        static final Size NONE = new Size(null, null, null, null, null);

        void check(String field) {
            Checks.cpus(cpus);
            Checks.range(field + ".memoryBytes", memoryBytes, 1, Checks.MOST_BYTES);
            Checks.range(field + ".gpus", gpus, 0, 1024);
            Checks.range(field + ".nodes", nodes, 1, 1000);
            Checks.range(
                    field + ".walltimeSeconds",
                    walltimeSeconds,
                    1,
                    Duration.ofDays(3650).toSeconds());
        }

        /** The first of the other's that is over this, in words. */
        Optional<String> exceededBy(Size asked) {
            return Stream.of(
                            over(asked.cpus, cpus, Cpus::millis, limit -> limit + " CPUs"),
                            over(
                                    asked.memoryBytes,
                                    memoryBytes,
                                    Long::longValue,
                                    limit -> Sizes.format(limit) + " of memory"),
                            over(asked.gpus, gpus, Integer::longValue, limit -> limit + " GPUs"),
                            over(asked.nodes, nodes, Integer::longValue, limit -> limit + " nodes"),
                            over(
                                    asked.walltimeSeconds,
                                    walltimeSeconds,
                                    Long::longValue,
                                    limit -> "a walltime of " + Durations.format(Duration.ofSeconds(limit))))
                    .flatMap(Optional::stream)
                    .findFirst();
        }

        private static <T> Optional<String> over(
                @Nullable T asked, @Nullable T limit, ToLongFunction<T> amount, Function<T, String> words) {
            return asked != null && limit != null && amount.applyAsLong(asked) > amount.applyAsLong(limit)
                    ? Optional.of(words.apply(limit))
                    : Optional.empty();
        }
    }

    public QueueSpec checked() {
        Checks.require(name != null, "name is missing.", "Give the queue one.");
        Checks.label("name", name);
        Checks.range("priority", priority, -1000, 1000);
        usual().check("defaults");
        most().check("limits");
        most().exceededBy(usual())
                .ifPresent(limit -> Checks.require(
                        false, "A default is over the limit of " + limit + ".", "Lower it, or raise the limit."));
        Checks.expression("requirements", requirements, Checks.LONGEST_EXPRESSION);
        Checks.range("maxRunningPerUser", maxRunningPerUser, 0, Integer.MAX_VALUE);
        Checks.range("maxRunning", maxRunning, 0, Integer.MAX_VALUE);
        Checks.cpus(maxCpusPerUser);
        Checks.texts("users", users);
        requireNonNullElse(users, List.<String>of()).forEach(UserList::checkEntry);
        return this;
    }

    /** Gives the job its defaults, or refuses it. */
    public JobSpec admit(JobSpec asked) {
        JobSpec spec = asked.withDefaults(usual())
                .withDefaults(new Size(null, most().memoryBytes(), null, null, most().walltimeSeconds()))
                .checked();
        most().exceededBy(new Size(spec.cpus(), spec.memoryBytes(), spec.gpus(), spec.nodes(), spec.walltimeSeconds()))
                .ifPresent(limit -> {
                    throw new Refusal(
                                    Refusal.Code.OVER_LIMIT,
                                    "The queue " + name + " allows a job at most " + limit + ".",
                                    "Ask for less, or use another queue.")
                            .exception();
                });
        Checks.require(
                spec.rerunnable() || !preemptible,
                "The queue " + name + " is preemptible, so it takes only rerunnable jobs.",
                "Give rerunnable (--rerunnable), or use another queue.");
        Tasks tasks = spec.tasks();
        return JobSpecBuilder.builder(spec)
                .rerunOnSilence(spec.rerunOnSilence() == null ? rerunOnSilence : spec.rerunOnSilence())
                .tasks(tasks == null ? null : spread(tasks, spec))
                .requirements(
                        Boolean.TRUE.equals(spec.exclusive()) ? onSmallHosts(spec.requirements()) : spec.requirements())
                .build();
    }

    /** The defaults of the QOS come first. What neither has a default for is the lower of their limits. */
    public JobSpec admit(JobSpec asked, QueueSpec qos) {
        JobSpec spec = asked.withDefaults(qos.usual())
                .withDefaults(usual())
                .withDefaults(new Size(
                        null,
                        lower(most().memoryBytes(), qos.most().memoryBytes()),
                        null,
                        null,
                        lower(most().walltimeSeconds(), qos.most().walltimeSeconds())));
        // This queue may spread its tasks over more hosts, so the QOS checks again.
        return qos.admit(admit(qos.admit(spec)));
    }

    private static @Nullable Long lower(@Nullable Long one, @Nullable Long other) {
        return one == null || (other != null && other < one) ? other : one;
    }

    private Tasks spread(Tasks tasks, JobSpec spec) {
        Tasks within = tasks.within(most(), spec.needs());
        if ((long) within.mostNodes() * within.mostOnAHost() < tasks.count()) {
            throw new Refusal(
                            Refusal.Code.OVER_LIMIT,
                            "The queue " + name + " allows such a job at most " + within.mostOnAHost()
                                    + " tasks on each of " + within.mostNodes() + " hosts.",
                            "Ask for less, or use another queue.")
                    .exception();
        }
        return within;
    }

    /** A job that takes whole hosts keeps within the limits only on hosts that do. */
    private @Nullable String onSmallHosts(@Nullable String asked) {
        String test = Stream.of(
                        Stream.ofNullable(most().cpus()).map(cpus -> "TARGET.TotalCpus <= " + cpus),
                        Stream.ofNullable(most().gpus()).map(gpus -> "TARGET.TotalGpus <= " + gpus))
                .flatMap(some -> some)
                .collect(Collectors.joining(" && "));
        if (test.isEmpty() || asked == null) {
            return test.isEmpty() ? asked : test;
        }
        // A job that is altered is admitted again.
        String end = ") && " + test;
        boolean has = asked.equals(test)
                || (asked.startsWith("(")
                        && asked.endsWith(end)
                        && Expression.syntaxError(asked.substring(1, asked.length() - end.length()))
                                .isEmpty());
        return has ? asked : "(" + asked + end;
    }

    private Size usual() {
        return requireNonNullElse(defaults, Size.NONE);
    }

    private Size most() {
        return requireNonNullElse(limits, Size.NONE);
    }
}

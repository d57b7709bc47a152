package dev.drover.server.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a job still needs of the scheduler, of its hosts and of other jobs. */
record JobOrders(Job job) {
    /** Between TERM and KILL. */
    private static final long CANCEL_GRACE_SECONDS = 10;

    List<PendingMessage> pending() {
        Stream<PendingMessage> asking = job.state().isFinal()
                ? Stream.empty()
                : job.startConditions().pending(Address.of(Workload.job(job.id())));
        return Stream.of(
                        Stream.ofNullable(ownMessage()),
                        MultiHostRules.pending(job),
                        new PoolRules(job).pending(),
                        job.adjusted().pending(job),
                        asking,
                        job.watchers().pending(job.stage()),
                        Stream.ofNullable(job.newsForArray()).map(PendingMessage::untilReceived))
                .flatMap(some -> some)
                .toList();
    }

    private @Nullable PendingMessage ownMessage() {
        return switch (job.state()) {
            case QUEUED ->
                job.isWaiting()
                        ? PendingMessage.toScheduler(new SchedulerCommand.Demand(
                                job.ticket(),
                                job.shape(),
                                job.submittedAt(),
                                requireNonNullElse(job.spec().priority(), 0)))
                        : null;
            case STARTING ->
                job.otherHosts().isReady() && !new PoolRules(job).isAwaited()
                        ? PendingMessage.untilDone(order(attempt -> new Order.StartJob(
                                attempt,
                                job.owner(),
                                job.spec()
                                        .on(
                                                requireNonNull(job.placement())
                                                        .grant()
                                                        .shape()
                                                        .needs(),
                                                job.hosts().size()),
                                job.hosts(),
                                null,
                                job.shares(),
                                job.otherHosts().stepContacts(),
                                null)))
                        : null;
            case RUNNING, SUSPENDED ->
                job.adjusted()
                        .orderWhileRunning(
                                requireNonNull(job.placement()), job.directive(), job.state() == JobState.SUSPENDED);
            case STOPPING ->
                PendingMessage.untilDone(order(attempt -> new Order.Stop(
                        attempt, job.directive().evicts() ? job.directive().graceSeconds() : CANCEL_GRACE_SECONDS)));
            case HELD, SUCCEEDED, FAILED, CANCELLED -> null;
        };
    }

    private Mail order(Function<Attempt, Order> order) {
        return requireNonNull(job.placement()).order(order);
    }
}

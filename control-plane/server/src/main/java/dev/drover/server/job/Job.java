package dev.drover.server.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.drover.protocol.HostList;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Usage;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.job.HostShare;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.JobState;
import dev.drover.protocol.api.job.JobView;
import dev.drover.protocol.api.job.Step;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.NoOtherHost;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.PoolCommand;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Charge;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Deadlines;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.Summary;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job. It has the last word on its own lifecycle, and so on having at most one placement at a time. Its rules are in
 * {@link JobRequests}, {@link JobAttempts}, {@link MultiHostRules} and {@link PoolRules}, and what it sends is in
 * {@link JobOrders}.
 *
 * @param poolsAttempt the last attempt for which what it asks of the pools was set aside
 * @param round for a member, the last of its array's reruns that it was in
 */
@RecordBuilder
public record Job(
        String id,
        JobSpec spec,
        @JsonProperty("owner") Payer payer,
        Instant submittedAt,
        JobState state,
        int ticketNumber,
        @Nullable Placement placement,
        Directive directive,
        @Nullable StopReason halt,
        @Nullable Instant startedAt,
        @Nullable Outcome outcome,
        EarlierAttempts past,
        @JsonProperty("gates") StartConditions startConditions,
        Watchers watchers,
        @JsonProperty("crew") OtherHosts otherHosts,
        @Nullable List<HostShare> shares,
        @Nullable List<Step> steps,
        @Nullable String holdReason,
        @Nullable Adjustments adjustments,
        @Nullable Integer poolsAttempt,
        @Nullable Integer round)
        implements JobOrArray, NoOtherHost.Receiver, PoolCommand.Holder {

    @Override
    public Decision decide(Command command, Instant now) {
        Decision decision = JobOrArray.super.decide(command, now);
        Job after = (Job) decision.applyTo(this);
        if (otherHosts.gatherBy() != null && after.otherHosts.slots().isEmpty()) {
            decision = decision.andSend(otherHosts.slots().stream()
                    .map(otherHost -> otherHost.placement().grant().giveBack())
                    .toArray(Mail[]::new));
        }
        return decision;
    }

    /** A member that has only just been made is about to take the offer that follows, so it need say nothing. */
    Decision enrol(MemberCommand.Enrol enrol, Instant now) {
        if (enrol.round() != null && enrol.round() > requireNonNullElse(round, 0)) {
            Decision again = Decision.record(new JobEvent.Rerun(enrol.round(), now));
            return again.and(((Job) again.applyTo(this)).enrol(enrol, now));
        }
        Decision cancelled = enrol.cancelled() && !state.isFinal() ? cancel(now) : Decision.NOTHING;
        Mail news = newsForArray();
        return news != null
                        && cancelled.events().isEmpty()
                        && (state != JobState.QUEUED || ticketNumber != enrol.ticket())
                ? Decision.send(news)
                : cancelled;
    }

    @Nullable
    Mail newsForArray() {
        JobId parts = JobId.parse(id);
        return parts.index() == null
                ? null
                : new Mail(Address.array(parts.number()), new MemberCommand.MemberIs(parts.index(), state, round));
    }

    /** Its array wakes a member that it has not heard the end of, and the pools ask their holders. */
    @Override
    public boolean needsWakingAfterFailover() {
        return pending().stream()
                .anyMatch(message -> message.needsWakingAfterFailover()
                        && !(message.mail().command() instanceof MemberCommand.MemberIs)
                        && !(message.mail().command() instanceof PoolCommand.GiveBack));
    }

    @Override
    public Decision hear(WorkloadCommand news, Instant now) {
        return adjusted()
                .hear(this, news, now)
                .and(new MultiHostRules(this, now)
                        .hear(news)
                        .orElseGet(() -> news.applyTo(new JobAttempts(this, now))));
    }

    @Override
    public Decision holdsPools(int attempt, Instant now) {
        return new PoolRules(this).held(attempt, now);
    }

    @Override
    public Decision suspend(boolean on, Instant now) {
        return new JobRequests(this, now).suspend(on);
    }

    @Override
    public Decision rerun(JobCommand.Rerun rerun, Instant now) {
        return new JobRequests(this, now).rerun();
    }

    @Override
    public Decision hear(Watch.Progress news, Instant now) {
        return new JobRequests(this, now).hear(news);
    }

    @Override
    public Event watched(Watch.Watcher watcher, boolean watching, Instant now) {
        return new JobEvent.Watched(watcher, watching, now);
    }

    @Override
    public Decision giveUp(Ticket ticket, Instant now) {
        return new JobAttempts(this, now).giveUp(ticket);
    }

    @Override
    public Decision cancel(Instant now) {
        return new JobRequests(this, now).cancel();
    }

    @Override
    public Decision hold(Instant now) {
        return new JobRequests(this, now).hold();
    }

    @Override
    public Decision release(Instant now) {
        return state == JobState.HELD ? Decision.record(new JobEvent.Released(now)) : Decision.NOTHING;
    }

    @Override
    public Decision alter(JobCommand.Alter alter, Instant now) {
        return new JobRequests(this, now).alter(alter);
    }

    @Override
    public Decision requeue(Instant now) {
        return new JobRequests(this, now).requeue();
    }

    @Override
    public Decision atAlarm(Instant now) {
        if (Deadlines.hasPassed(failedStartsLapseAt(), now)) {
            return Decision.record(new JobEvent.FailedStartsLapsed(now)).andSend(ticket().withdraw());
        }
        return !state.isFinal() && Deadlines.hasPassed(startConditions.notBefore(), now)
                ? Decision.record(new JobEvent.Due(now))
                : new MultiHostRules(this, now).atAlarm();
    }

    @Override
    public List<PendingMessage> pending() {
        return new JobOrders(this).pending();
    }

    @Override
    public @Nullable Instant alarm() {
        return state.isFinal()
                ? null
                : Deadlines.earliest(startConditions.notBefore(), otherHosts.gatherBy(), failedStartsLapseAt());
    }

    private @Nullable Instant failedStartsLapseAt() {
        return isWaiting() && otherHosts.slots().isEmpty() ? past.failedStartsLapseAt() : null;
    }

    @Override
    public @Nullable Instant finishedAt() {
        return outcome == null ? null : outcome.at();
    }

    /** The placement that holds a slot now, on its first host. */
    public @Nullable Placement current() {
        return switch (state) {
            case STARTING, RUNNING, SUSPENDED, STOPPING -> placement;
            case QUEUED, HELD, SUCCEEDED, FAILED, CANCELLED -> null;
        };
    }

    /** Every slot that it runs in now, the first host's first. */
    public List<Placement> placements() {
        return current() == null
                ? List.of()
                : Stream.concat(
                                Stream.of(requireNonNull(placement)),
                                otherHosts.slots().stream()
                                        .map(OtherHosts.OtherHost::placement)
                                        .sorted(Comparator.comparing(Placement::host, HostList.ORDER)))
                        .toList();
    }

    List<String> hosts() {
        return placements().stream().map(Placement::host).toList();
    }

    /** It stands before the scheduler. */
    public boolean isWaiting() {
        return state == JobState.QUEUED
                && startConditions.areOpen()
                && otherHosts.leftovers().isEmpty();
    }

    /** In its last attempt. */
    boolean hasSeveralHosts() {
        return (shares == null ? spec.nodeCount() : shares.size()) > 1;
    }

    Adjustments adjusted() {
        return requireNonNullElse(adjustments, Adjustments.NONE);
    }

    boolean shouldSuspend() {
        return directive.suspends() || adjusted().suspended();
    }

    boolean isHalted(StopReason.Kind kind) {
        return halt != null && halt.kind() == kind;
    }

    boolean wants(Grant grant) {
        return isWaiting()
                && grant.ticket().equals(ticket())
                && grant.shape().whole().granted().equals(shape().granted());
    }

    boolean isBeingCancelled() {
        return state == JobState.STOPPING && !directive.evicts() && halt == null;
    }

    /** While any part of its last attempt may be running, it must not run again, nor give back what it has from the pools. */
    boolean mustOutwaitSilence() {
        return (!state.isFinal() || spec.pools() != null) && !spec.mayRunTwiceAtOnce();
    }

    /** What keeps it from running again while its host is silent, if anything does. */
    public @Nullable String awaitedOfSilentHost() {
        return placement != null && spec.rerunnable() && mustOutwaitSilence()
                ? "it is queued again only once " + placement.host() + " is back, is fenced or is declared off"
                : null;
    }

    int attempts() {
        return placement == null ? 0 : placement.number();
    }

    Ticket ticket() {
        return new Ticket(Workload.job(id), ticketNumber);
    }

    public PlacementRequest shape() {
        return PlacementRequest.ofJob(
                spec,
                payer,
                past.failedStarts().stream().map(FailedStart::host).sorted().toList());
    }

    @Override
    public Watch.Stage stage() {
        return Watch.Stage.of(state, startedAt);
    }

    @Override
    public @Nullable Charge charge(Event event) {
        if (event instanceof JobEvent.OtherHostCleared cleared && cleared.usage() != null) {
            return new Charge(
                    payer,
                    spec.queueName(),
                    Resources.NONE,
                    event.at(),
                    event.at(),
                    cleared.usage().cpuSeconds());
        }
        return startedAt != null && current() != null && event instanceof JobEvent.Closing closing
                ? new Charge(
                        payer,
                        spec.queueName(),
                        shares == null
                                ? spec.needs().times(spec.nodeCount())
                                : shares.stream().map(HostShare::resources).reduce(Resources.NONE, Resources::plus),
                        startedAt,
                        event.at(),
                        closing.usage() == null ? 0 : closing.usage().cpuSeconds())
                : null;
    }

    /** Its other slots go with the attempt, or the stay in the queue, that they were for. */
    @Override
    public Job evolve(Event event) {
        Job next = ((JobEvent.Change) event).evolve(this);
        boolean goesOn = next.current() != null || (next.state == JobState.QUEUED && next.ticketNumber == ticketNumber);
        return goesOn || next.otherHosts.slots().isEmpty() ? next : next.with(next.otherHosts.dismissed());
    }

    Job in(JobState next) {
        return with(next, placement, startedAt, outcome);
    }

    Job with(JobState next, @Nullable Placement placed, @Nullable Instant started, @Nullable Outcome ended) {
        return changed()
                .state(next)
                .placement(placed)
                .startedAt(started)
                .outcome(ended)
                .build();
    }

    Job directed(JobState next, Directive told, @Nullable StopReason why) {
        return changed().state(next).directive(told).halt(why).build();
    }

    Job queuedAgain(JobSpec as, EarlierAttempts earlier) {
        return changed()
                .spec(as)
                .state(JobState.QUEUED)
                .ticketNumber(ticketNumber + 1)
                .directive(Directive.NONE)
                .halt(null)
                .startedAt(null)
                .outcome(null)
                .past(earlier)
                .holdReason(null)
                .adjustments(null)
                .payer(new Payer(owner(), as.account()))
                .build();
    }

    Job with(StartConditions next) {
        return changed().startConditions(next).build();
    }

    Job with(OtherHosts next) {
        return changed().otherHosts(next).build();
    }

    JobBuilder changed() {
        return JobBuilder.builder(this);
    }

    @Override
    public Summary summary() {
        return new Summary(
                "job", id, spec.name(), state.toString(), placement == null ? null : placement.host(), reason());
    }

    private @Nullable String reason() {
        return switch (state) {
            case SUSPENDED -> shouldSuspend() ? whySuspended() : "being resumed";
            case RUNNING -> shouldSuspend() ? "being suspended: " + whySuspended() : null;
            case STOPPING ->
                halt != null
                        ? "being stopped: " + halt.why()
                        : isBeingCancelled() ? "being cancelled" : "being preempted: " + directive.why();
            case SUCCEEDED, FAILED, CANCELLED -> requireNonNull(outcome).reason();
            case HELD ->
                past.isHopeless()
                        ? "hosts have failed to launch it " + past.failedLaunches()
                                + " times; see its events, and release it"
                        : holdReason;
            case QUEUED -> Summary.reason(startConditions.reason(), otherHosts.reason());
            case STARTING -> new PoolRules(this).isAwaited() ? "waiting for its resources to be granted" : null;
        };
    }

    private String whySuspended() {
        return directive.suspends() ? directive.why() : "on an operator's request";
    }

    /**
     * Joins the job with what is not journalled.
     *
     * @param circumstance why it waits, or why its state may be out of date
     */
    public JobView view(@Nullable String circumstance, @Nullable Usage soFar) {
        Placement shown = state == JobState.QUEUED || state == JobState.HELD ? null : placement;
        return new JobView(
                id,
                spec,
                owner(),
                state,
                Summary.reason(reason(), circumstance),
                attempts(),
                shown == null ? null : shown.host(),
                shown == null ? null : shown.grant().slotAddress().id(),
                outcome == null ? null : outcome.exitCode(),
                outcome == null ? null : outcome.signal(),
                Usage.sum(past.usage(), outcome == null ? soFar : outcome.usage()),
                submittedAt,
                startedAt,
                finishedAt(),
                null,
                hosts().size() > 1 ? hosts() : null,
                null,
                shown == null ? null : shares,
                shown == null ? null : steps,
                null,
                adjusted().suspendedMillis() == 0 ? null : adjusted().suspendedMillis() / 1000.0,
                adjusted().suspendedAt());
    }
}

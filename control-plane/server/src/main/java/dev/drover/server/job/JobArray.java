package dev.drover.server.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.JobState;
import dev.drover.protocol.api.job.JobView;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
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
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An array, accepted as one record however many members it has. It tells the scheduler of the next few in turn, and a
 * member becomes a job with an actor of its own only when it is offered a slot. Offers to members pass through here.
 * The rules for what users ask of it are in {@link ArrayRequests}.
 */
@RecordBuilder
public record JobArray(
        String id,
        JobSpec spec,
        @JsonProperty("owner") Payer payer,
        Instant submittedAt,
        JobState state,
        Members members,
        @Nullable Instant startedAt,
        @Nullable Instant finishedAt,
        @JsonProperty("sluice") ArrayAdmission admission,
        Watchers watchers)
        implements JobOrArray, WorkloadCommand.Array {

    /** How many members the scheduler knows of at once: enough to fill the largest host in one go. */
    private static final int LOOKAHEAD = 256;

    @Override
    public Decision decide(Command command, Instant now) {
        Decision decision = JobOrArray.super.decide(command, now);
        return decision.and(((JobArray) decision.applyTo(this)).moveOn(now));
    }

    /** Only offers pass through it. All else goes to a member's own entity. */
    @Override
    public Decision hear(WorkloadCommand news, Instant now) {
        return offer((WorkloadCommand.Offer) news, now);
    }

    @Override
    public Event watched(Watch.Watcher watcher, boolean watching, Instant now) {
        return new ArrayEvent.Watched(watcher, watching, now);
    }

    @Override
    public Decision release(Instant now) {
        return new ArrayRequests(this, now).release();
    }

    @Override
    public Decision hold(Instant now) {
        return new ArrayRequests(this, now).hold();
    }

    @Override
    public Decision alter(JobCommand.Alter alter, Instant now) {
        return new ArrayRequests(this, now).alter(alter);
    }

    @Override
    public Decision requeue(Instant now) {
        return Decision.refuse(
                Refusal.Code.WRONG_STATE,
                "Job " + id + " is an array.",
                "Name the member to requeue, as " + id + ".INDEX, or give --failed.");
    }

    @Override
    public Decision suspend(boolean on, Instant now) {
        return Decision.refuse(
                Refusal.Code.WRONG_STATE, "Job " + id + " is an array.", "Name a member, as " + id + ".INDEX.");
    }

    @Override
    public Decision rerun(JobCommand.Rerun rerun, Instant now) {
        return new ArrayRequests(this, now).rerun(rerun);
    }

    /** How often it has been asked to run failed members again. */
    public int round() {
        return requireNonNullElse(members.round(), 0);
    }

    public boolean hasEnded(int index) {
        return members.hasEnded(index);
    }

    @Override
    public Decision atAlarm(Instant now) {
        return Deadlines.hasPassed(alarm(), now) ? Decision.record(new ArrayEvent.Due(now)) : Decision.NOTHING;
    }

    @Override
    public Decision hear(Watch.Progress news, Instant now) {
        return new ArrayRequests(this, now).hear(news);
    }

    /** One who waits for an index that it lacks waits for the whole array. */
    boolean isForMember(Watch.Watcher watcher) {
        Integer index = watcher.member();
        return index != null && hasMember(index);
    }

    private @Nullable Mail newsFor(Watch.Watcher watcher) {
        if (!isForMember(watcher)) {
            return watcher.isDue(stage()) ? watcher.told(stage()) : null;
        }
        int index = requireNonNull(watcher.member());
        Members.Member known = members.enrolled().get(index);
        boolean started = known != null && (known.state() == JobState.RUNNING || known.state() == JobState.SUSPENDED);
        return members.hasEnded(index) || (started && watcher.atStart())
                ? new Mail(Address.of(member(index)), new Watch.Tell(watcher))
                : null;
    }

    boolean isLive() {
        return state != JobState.STOPPING && !state.isFinal();
    }

    @Override
    public Watch.Stage stage() {
        return Watch.Stage.of(state, startedAt);
    }

    @Override
    public @Nullable Instant alarm() {
        return isLive() ? admission.startConditions().notBefore() : null;
    }

    /** The members that wait only for their turn to stand before the scheduler. */
    public int backlog() {
        return isLive() && admission.isOpen()
                ? members.unadmitted() + members.again().size()
                : 0;
    }

    /** The next member that stands before the scheduler. */
    public Optional<Workload> firstWaiting() {
        return inLine().stream().findFirst().map(this::member);
    }

    /** The members without an actor that stand before the scheduler. */
    Collection<Integer> inLine() {
        if (admission.memberConditions() == null) {
            return atTheFront();
        }
        Set<Integer> waiting = admission.ofMembers().waiting();
        return atTheFront().stream().filter(index -> !waiting.contains(index)).toList();
    }

    private Collection<Integer> atTheFront() {
        Collection<Integer> admitted = admission.isOpen() ? members.waiting() : List.of();
        if (members.apart().isEmpty() || !admission.startConditions().areOpen()) {
            return admitted;
        }
        return Stream.concat(admitted.stream(), members.freed().stream().limit(Math.max(0, room() - admitted.size())))
                .toList();
    }

    private int room() {
        int cap = requireNonNullElse(array().maxRunning(), Integer.MAX_VALUE);
        return Math.min(
                LOOKAHEAD - members.backInLine(), cap - members.enrolled().size());
    }

    private Decision offer(WorkloadCommand.Offer offer, Instant now) {
        Workload workload = offer.grant().ticket().workload();
        int index = requireNonNull(JobId.parse(workload.id()).index());
        Members.Member member = members.enrolled().get(index);
        if (member == null
                && !(inLine().contains(index) && offer.grant().ticket().equals(ticket(index)))) {
            return offer.grant().decline();
        }
        return enrol(index, offer, now);
    }

    @Override
    public Decision adopt(WorkloadCommand.Reported reported, Instant now) {
        int index = requireNonNull(
                JobId.parse(reported.report().attempt().workload().id()).index());
        return hasMember(index) && !members.hasEnded(index) ? enrol(index, reported, now) : reported.ofUnknownWork();
    }

    /** Gives the member an actor if it has none, and passes the news on. */
    private Decision enrol(int index, WorkloadCommand news, Instant now) {
        Members.Member member = members.enrolled().get(index);
        Decision enrolled =
                member == null ? Decision.record(new ArrayEvent.MemberEnrolled(index, now)) : Decision.NOTHING;
        return enrolled.and(
                        state == JobState.QUEUED || state == JobState.HELD
                                ? Decision.record(new ArrayEvent.Started(now))
                                : Decision.NOTHING)
                .andSend(
                        enrolment(
                                index,
                                requireNonNullElse(
                                        member,
                                        new Members.Member(JobState.STARTING, admission.ticket(), false, null))),
                        new Mail(Address.of(member(index)), news));
    }

    Decision memberIs(MemberCommand.MemberIs news, Instant now) {
        Members.Member member = members.enrolled().get(news.index());
        boolean isNews = member != null
                && requireNonNullElse(news.round(), 0) >= requireNonNullElse(member.round(), 0)
                && (member.state() != news.state() || news.state().isFinal());
        return isNews
                ? Decision.record(new ArrayEvent.MemberChanged(news.index(), news.state(), now))
                : Decision.NOTHING;
    }

    @Override
    public Decision cancel(Instant now) {
        return new ArrayRequests(this, now).cancel();
    }

    boolean isHeld(int index) {
        return members.apart().containsKey(index) ? members.apart().get(index) == JobState.HELD : admission.held();
    }

    /** Ends the array, or admits as many members as there is now room for. */
    private Decision moveOn(Instant now) {
        if (members.allEnded()) {
            return state.isFinal() ? Decision.NOTHING : Decision.record(new ArrayEvent.Ended(outcome(), now));
        }
        int room = room() - members.waiting().size() - members.freed().size();
        if (room > 0 && !members.again().isEmpty() && !admission.held()) {
            return Decision.record(members.again().stream()
                    .limit(room)
                    .map(index -> new ArrayEvent.MemberEnrolled(index, now))
                    .toArray(Event[]::new));
        }
        // While plenty still wait, more are admitted only in large batches, each of which is one event.
        boolean plenty = members.waiting().size() > LOOKAHEAD / 2;
        if (!admission.isOpen() || room <= 0 || plenty || members.unadmitted() == 0) {
            return Decision.NOTHING;
        }
        return Decision.record(new ArrayEvent.MembersAdmitted(
                array().indices()
                        .from(members.next())
                        .filter(members::isUnadmitted)
                        .limit(room)
                        .boxed()
                        .toList(),
                now));
    }

    private JobState outcome() {
        if (state != JobState.STOPPING && members.ended().containsKey(JobState.FAILED)) {
            return JobState.FAILED;
        }
        return state == JobState.STOPPING || members.ended().containsKey(JobState.CANCELLED)
                ? JobState.CANCELLED
                : JobState.SUCCEEDED;
    }

    @Override
    public List<PendingMessage> pending() {
        PlacementRequest shape = PlacementRequest.ofJob(spec, payer);
        List<PendingMessage> pending = new ArrayList<>();
        int priority = requireNonNullElse(spec.priority(), 0);
        inLine().forEach(index -> pending.add(
                PendingMessage.toScheduler(new SchedulerCommand.Demand(ticket(index), shape, submittedAt, priority))));
        if (isLive()) {
            admission.startConditions().pending(Address.array(id)).forEach(pending::add);
            admission.ofMembers().all().pending(Address.array(id)).forEach(pending::add);
        }
        members.enrolled()
                .forEach((index, member) -> pending.add(
                        member.hasYetToHear()
                                ? PendingMessage.untilDone(enrolment(index, member))
                                : PendingMessage.whenWoken(new Mail(Address.of(member(index)), new Command.Wake()))));
        watchers.pending(this::newsFor).forEach(pending::add);
        return pending;
    }

    /** A member's word of its end may have been lost, and only a wake makes it repeat that. */
    @Override
    public boolean needsWakingAfterFailover() {
        return !members.enrolled().isEmpty() || JobOrArray.super.needsWakingAfterFailover();
    }

    private Mail enrolment(int index, Members.Member known) {
        Workload member = member(index);
        return new Mail(
                Address.of(member),
                new MemberCommand.Enrol(
                        member.id(),
                        spec.member(index),
                        payer,
                        submittedAt,
                        known.ticket(),
                        known.cancelled(),
                        known.round()));
    }

    Ticket ticket(int index) {
        return new Ticket(member(index), admission.ticket());
    }

    Workload member(int index) {
        return Workload.job(new JobId(id, index).toString());
    }

    private JobSpec.ArraySpec array() {
        return requireNonNull(spec.array());
    }

    /** The id of the member that has this plain number. */
    public Optional<String> memberNumbered(long number) {
        Long first = spec.origin() == null ? null : spec.origin().number();
        return first == null || number < first
                ? Optional.empty()
                : array().indices().indexAt(number - first).stream()
                        .mapToObj(index -> member(index).id())
                        .findFirst();
    }

    public boolean hasMember(int index) {
        return array().indices().contains(index);
    }

    @Override
    public JobArray evolve(Event event) {
        return ((ArrayEvent.Change) event).evolve(this);
    }

    JobArray in(JobState next, @Nullable Instant started, @Nullable Instant finished) {
        return JobArrayBuilder.builder(this)
                .state(next)
                .startedAt(started)
                .finishedAt(finished)
                .build();
    }

    JobArray with(Members changed) {
        return JobArrayBuilder.builder(this).members(changed).build();
    }

    JobArray with(ArrayAdmission next) {
        return JobArrayBuilder.builder(this).admission(next).build();
    }

    JobArray with(MemberConditions next) {
        return with(admission.with(next));
    }

    JobArray with(StartConditions next) {
        return with(admission.with(next));
    }

    /** One that has started stays running. */
    JobArray held(boolean hold) {
        return in(startedAt != null ? state : hold ? JobState.HELD : JobState.QUEUED, startedAt, null)
                .with(admission.renewed(hold))
                .with(members.allApart(hold ? JobState.HELD : JobState.QUEUED));
    }

    @Override
    public Summary summary() {
        return new Summary("job", id, spec.name(), state.toString(), null, reason());
    }

    private @Nullable String reason() {
        if (state == JobState.FAILED || state == JobState.CANCELLED) {
            return admission
                    .startConditions()
                    .whyBroken()
                    .orElse(members.ended().getOrDefault(state, 0) + " of "
                            + array().indices().size() + " members " + state);
        }
        return state == JobState.STOPPING
                ? "being cancelled"
                : !isLive()
                        ? null
                        : admission.held() && startedAt != null
                                ? "the rest of its members are held"
                                : admission.startConditions().areOpen() && inLine().isEmpty()
                                        ? admission.ofMembers().all().reason()
                                        : admission.startConditions().reason();
    }

    /** Why its members wait is the scheduler's to give. */
    public JobView view(@Nullable String whyWaiting) {
        return new JobView(
                id,
                spec,
                owner(),
                state,
                Summary.reason(reason(), whyWaiting),
                0,
                null,
                null,
                null,
                null,
                null,
                submittedAt,
                startedAt,
                finishedAt,
                members.counts(admission.held() ? JobState.HELD : JobState.QUEUED),
                null,
                null,
                null,
                null,
                members.unplaced(array().indices()),
                null,
                null);
    }

    /** A member that has no actor, as it would be if it had one. If it has ended so, it was cancelled. */
    public Job standIn(int index) {
        Job job = new JobEvent.Submitted(member(index).id(), spec.member(index), payer, admission.ticket(), submittedAt)
                .opened()
                .with(
                        admission.startConditions().areOpen()
                                ? admission.ofMembers().of(index)
                                : admission.startConditions());
        Members.Member member = members.enrolled().get(index);
        if (members.hasEnded(index) || (member != null && member.cancelled())) {
            return job.evolve(
                    new JobEvent.Ended(Outcome.cancelledUnstarted(requireNonNullElse(finishedAt, submittedAt))));
        }
        return isHeld(index) ? job.in(JobState.HELD) : job;
    }
}

package dev.drover.server.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.JobSpec;
import dev.drover.protocol.api.JobState;
import dev.drover.protocol.api.JobView;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Debt;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/**
 * An array, accepted as one record however many members it has. It admits members a little ahead of the scheduler, and
 * from then on each is an ordinary job.
 */
public record JobArray(
        String id,
        JobSpec spec,
        String owner,
        Instant submittedAt,
        JobState state,
        Members members,
        @Nullable Instant startedAt,
        @Nullable Instant finishedAt)
        implements State {

    /** How many members may be queued at once: enough to fill the largest host in one go. */
    private static final int LOOKAHEAD = 256;

    @Override
    public Decision decide(Command command, Instant now) {
        Decision decision = answer(command, now);
        return decision.and(((JobArray) decision.applyTo(this)).moveOn(now));
    }

    private Decision answer(Command command, Instant now) {
        if (command instanceof JobCommand.MemberIs member) {
            return memberIs(member.index(), member.state(), now);
        } else if (command instanceof JobCommand.Submit) {
            return Decision.NOTHING;
        } else if (command instanceof JobCommand.Cancel) {
            return cancel(now);
        } else if (command instanceof JobCommand.CancelMember cancel) {
            return cancelMember(cancel.index(), now);
        } else if (command instanceof JobCommand.Release) {
            return state == JobState.HELD ? Decision.record(new ArrayEvent.Released(now)) : Decision.NOTHING;
        } else if (command instanceof JobCommand.Hold) {
            return state == JobState.HELD
                    ? Decision.NOTHING
                    : Decision.refuse(
                            Refusal.Code.WRONG_STATE,
                            "Job " + id + " is an array, which can be held only from its submission.",
                            "Cancel it, and submit it held.");
        }
        throw command.misdirected(this);
    }

    private Decision memberIs(int index, JobState reported, Instant now) {
        Members.Member member = members.live().get(index);
        if (member == null || member.state() == reported) {
            return Decision.NOTHING;
        }
        Decision changed = Decision.record(new ArrayEvent.MemberChanged(index, reported, now));
        boolean ran = reported != JobState.QUEUED && reported != JobState.HELD && reported != JobState.CANCELLED;
        return state == JobState.QUEUED && ran ? changed.and(Decision.record(new ArrayEvent.Started(now))) : changed;
    }

    private Decision cancel(Instant now) {
        return switch (state) {
            case QUEUED, HELD, STARTING, RUNNING, SUSPENDED -> Decision.record(new ArrayEvent.CancelRequested(now));
            case STOPPING, CANCELLED -> Decision.NOTHING;
            case SUCCEEDED, FAILED -> Job.alreadyEnded(id, state);
        };
    }

    /** Only a member with no actor needs this: any other is cancelled like any job. */
    private Decision cancelMember(int index, Instant now) {
        Members.Member member = members.live().get(index);
        boolean open = member == null ? hasMember(index) && !members.isAdmitted(index) : !member.cancelled();
        return open && !isClosed() ? Decision.record(new ArrayEvent.MemberCancelled(index, now)) : Decision.NOTHING;
    }

    /** Ends the array, or admits as many members as there is now room for. */
    private Decision moveOn(Instant now) {
        if (state.isFinal()) {
            return Decision.NOTHING;
        }
        if (members.live().isEmpty() && (members.unadmitted() == 0 || isClosed())) {
            return Decision.record(new ArrayEvent.Ended(outcome(), now));
        }
        if (state == JobState.HELD || isClosed()) {
            return Decision.NOTHING;
        }
        int cap = requireNonNullElse(array().maxRunning(), Integer.MAX_VALUE);
        long room = Math.min(
                LOOKAHEAD - members.countLive(JobState.QUEUED),
                cap - members.live().size());
        List<Integer> indices = array().indices()
                .from(members.next())
                .filter(index -> !members.isAdmitted(index))
                .limit(Math.max(room, 0))
                .boxed()
                .toList();
        return indices.isEmpty() ? Decision.NOTHING : Decision.record(new ArrayEvent.MembersAdmitted(indices, now));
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
    public List<Debt> debts() {
        JobSpec memberSpec = spec.member();
        List<Debt> debts = new ArrayList<>();
        members.live().forEach((index, member) -> {
            String memberId = new JobId(id, index).toString();
            Command enrol =
                    new JobCommand.Enrol(memberId, memberSpec, owner, submittedAt, member.cancelled() || isClosed());
            debts.add(Debt.pressing(new Mail(Address.of(Workload.job(memberId)), enrol)));
            if (member.state() == JobState.QUEUED && !member.cancelled() && !isClosed()) {
                // Members come to life in any order, so the array speaks for them first, in the order of their indices.
                debts.addAll(standIn(index).debts());
            }
        });
        return debts;
    }

    /** It admits no more members. */
    private boolean isClosed() {
        return state == JobState.STOPPING || state.isFinal();
    }

    private JobSpec.ArraySpec array() {
        return requireNonNull(spec.array());
    }

    public boolean hasMember(int index) {
        return array().indices().contains(index);
    }

    @Override
    public JobArray evolve(Event event) {
        return ((ArrayEvent.Change) event).evolve(this);
    }

    JobArray in(JobState next, @Nullable Instant started, @Nullable Instant finished) {
        return new JobArray(id, spec, owner, submittedAt, next, members, started, finished);
    }

    JobArray with(Members changed) {
        return new JobArray(id, spec, owner, submittedAt, state, changed, startedAt, finishedAt);
    }

    @Override
    public Summary summary() {
        return new Summary("job", id, spec.name(), state.toString(), null, reason());
    }

    private @Nullable String reason() {
        if (state == JobState.FAILED || state == JobState.CANCELLED) {
            return counts().getOrDefault(state, 0) + " of " + array().indices().size() + " members " + state;
        }
        return state == JobState.STOPPING ? "being cancelled" : null;
    }

    private SortedMap<JobState, Integer> counts() {
        return members.counts(
                isClosed() ? JobState.CANCELLED : state == JobState.HELD ? JobState.HELD : JobState.QUEUED);
    }

    /** A queued array's reason is the scheduler's to give. */
    public JobView view(@Nullable String whyWaiting) {
        return new JobView(
                id,
                spec,
                owner,
                state,
                state == JobState.QUEUED ? whyWaiting : reason(),
                0,
                null,
                null,
                null,
                null,
                null,
                submittedAt,
                startedAt,
                finishedAt,
                counts());
    }

    /** A member that has no actor yet, as it would be if it had one. */
    public Job standIn(int index) {
        Members.Member member = members.live().get(index);
        Job job = new JobEvent.Submitted(new JobId(id, index).toString(), spec.member(), owner, submittedAt).opened();
        if (isClosed() || (member != null && member.cancelled())) {
            return job.evolve(
                    new JobEvent.Ended(Outcome.cancelledUnstarted(requireNonNullElse(finishedAt, submittedAt))));
        }
        return state == JobState.HELD ? job.in(JobState.HELD) : job;
    }
}

package dev.drover.server.job;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/** The rules for what users ask of an array, and for its dependencies. */
record ArrayRequests(JobArray array, Instant now) {
    private static final int MOST_APART = 10_000;

    Decision release() {
        return (array.admission().held() || array.members().apart().containsValue(JobState.HELD)) && array.isLive()
                ? ofUnplaced(new ArrayEvent.Released(now)).and(releaseMembers())
                : releaseMembers();
    }

    Decision hold() {
        return array.admission().held() && array.members().freed().isEmpty() && array.isLive()
                ? Decision.NOTHING
                : ofUnplaced(new ArrayEvent.Held(now));
    }

    Decision alter(JobCommand.Alter alter) {
        return alter.of(array, change -> ofUnplaced(new ArrayEvent.Altered(change, null, now)));
    }

    Decision rerun(JobCommand.Rerun rerun) {
        List<Integer> failed = rerun.members().stream()
                .filter(array.members()::hasEnded)
                .limit(MOST_APART - array.members().again().size())
                .toList();
        if (array.state() == JobState.STOPPING || rerun.round() != array.round()) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE,
                    "Job " + array.id()
                            + (array.state() == JobState.STOPPING
                                    ? " is being cancelled."
                                    : " has just been run again."),
                    "Look at it, and try again.");
        }
        return failed.isEmpty()
                ? Decision.refuse(
                        Refusal.Code.WRONG_STATE,
                        "Job " + array.id() + " has no failed member to run again.",
                        "See drover job list --array " + array.id() + ".")
                : Decision.record(new ArrayEvent.Rerun(failed, now));
    }

    Decision hear(Watch.Progress news) {
        Decision noted = array.isLive()
                ? Decision.record(Stream.concat(
                                array.admission().startConditions().hear(news).stream(),
                                array.admission().ofMembers().all().hear(news).stream())
                        .distinct()
                        .map(next -> new ArrayEvent.Awaited(next, now))
                        .toArray(Event[]::new))
                : Decision.NOTHING;
        JobArray after = (JobArray) noted.applyTo(array);
        if (array.isLive() && after.admission().startConditions().whyBroken().isPresent()) {
            return noted.and(cancel());
        }
        return noted.and(after.admission()
                .ofMembers()
                .broken()
                .map(index -> new ArrayRequests(after, now).cancelMember(index))
                .orElse(Decision.NOTHING));
    }

    Decision cancel() {
        return switch (array.state()) {
            case QUEUED, HELD, STARTING, RUNNING, SUSPENDED ->
                Decision.record(new ArrayEvent.CancelRequested(now))
                        .and(withdrawAll())
                        .and(array.admission().startConditions().unwatch(Address.array(array.id())));
            case STOPPING, CANCELLED -> Decision.NOTHING;
            case SUCCEEDED, FAILED -> JobRequests.alreadyEnded(array.id(), array.state());
        };
    }

    /** For a member that had no actor when the user looked. Any other is cancelled like any job. */
    Decision cancelMember(int index) {
        Members.Member member = array.members().enrolled().get(index);
        boolean open =
                member == null ? array.hasMember(index) && !array.members().hasEnded(index) : !member.cancelled();
        return open
                ? Decision.record(new ArrayEvent.MemberCancelled(index, now))
                        .andSend(array.ticket(index).withdraw())
                : Decision.NOTHING;
    }

    /** The same for a hold or a release. */
    Decision holdMember(int index, boolean held) {
        if (array.members().enrolled().containsKey(index)) {
            return Decision.send(
                    new Mail(Address.of(array.member(index)), held ? new JobCommand.Hold() : new JobCommand.Release()));
        } else if (!array.hasMember(index) || array.members().hasEnded(index) || array.isHeld(index) == held) {
            return Decision.NOTHING;
        } else if (array.members().apart().size() >= MOST_APART
                && !array.members().apart().containsKey(index)) {
            return Decision.refuse(
                    Refusal.Code.OVER_LIMIT,
                    MOST_APART + " members of job " + array.id() + " have been held or released one by one.",
                    "Hold or release the whole array.");
        }
        return ofUnplaced(new ArrayEvent.MemberSetApart(index, held ? JobState.HELD : JobState.QUEUED, now));
    }

    /** For a change that reaches only the members that have not been placed. */
    private Decision ofUnplaced(Event event) {
        return array.isLive()
                ? Decision.record(event).and(withdrawAll())
                : Decision.refuse(
                        Refusal.Code.WRONG_STATE,
                        "Job " + array.id() + " has no member left to place.",
                        "There is nothing left to do to it.");
    }

    private Decision withdrawAll() {
        return Decision.send(array.inLine().stream()
                .map(index -> array.ticket(index).withdraw())
                .toArray(Mail[]::new));
    }

    private Decision releaseMembers() {
        return Decision.send(array.members().enrolled().entrySet().stream()
                .filter(member -> member.getValue().state() == JobState.HELD)
                .map(held -> new Mail(Address.of(array.member(held.getKey())), new JobCommand.Release()))
                .toArray(Mail[]::new));
    }
}

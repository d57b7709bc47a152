package dev.drover.server.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import java.time.Instant;
import java.util.Optional;

/** The rules for what users ask of a job, and for its dependencies. */
record JobRequests(Job job, Instant now) {
    Decision hold() {
        return job.state() == JobState.HELD ? Decision.NOTHING : beforeItStarts("held", new JobEvent.Held(now));
    }

    Decision alter(JobCommand.Alter alter) {
        if (job.current() != null && alter.change().walltimeSeconds() != null) {
            return Decision.checked(
                    () -> changeWalltime(alter, requireNonNull(alter.change().walltimeSeconds())));
        }
        return alter.of(job, change -> beforeItStarts("altered", new JobEvent.Altered(change, null, now)));
    }

    /** An operator is not held to the queue's limit. */
    private Decision changeWalltime(JobCommand.Alter alter, long seconds) {
        JobSpec altered = alter.change().applyTo(job.spec());
        if (!altered.equals(job.spec().limitedTo(seconds))) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE,
                    "Job " + job.id() + " is " + job.state() + ", so only its walltime can be altered.",
                    "Leave the rest out.");
        } else if (altered.equals(job.spec())) {
            return Decision.NOTHING;
        } else if (job.adjusted().walltimeFixed()) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE,
                    "Job " + job.id() + " was started before its host was upgraded, so its walltime is fixed.",
                    "Requeue it, and alter it then.");
        } else if (job.state() == JobState.STOPPING) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE,
                    "Job " + job.id() + " is being stopped.",
                    "Alter it if it is queued again.");
        }
        return alter.admission().who().byOperator()
                        || seconds < requireNonNullElse(job.spec().walltimeSeconds(), Long.MAX_VALUE)
                ? Decision.record(new JobEvent.WalltimeChanged(seconds, now))
                : Decision.refuse(
                        Refusal.Code.FORBIDDEN,
                        "Only an operator can give a running job more time.",
                        "Ask one to run drover job alter " + job.id() + " --walltime.");
    }

    Decision suspend(boolean on) {
        if (job.state().isFinal()) {
            return alreadyEnded(job.id(), job.state());
        } else if (job.state() != JobState.RUNNING && job.state() != JobState.SUSPENDED) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE,
                    "Job " + job.id() + " is " + job.state() + ", and only a running job can be suspended or resumed.",
                    "For one that waits, use drover job hold or release.");
        } else if (!on && !job.adjusted().suspended() && job.directive().suspends()) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE,
                    "Job " + job.id() + " is suspended by its host's policy.",
                    "It goes on when that policy lets it.");
        }
        return job.adjusted().suspended() == on
                ? Decision.NOTHING
                : Decision.record(on ? new JobEvent.SuspendRequested(now) : new JobEvent.ResumeRequested(now));
    }

    Decision rerun() {
        return job.state() == JobState.FAILED
                        && !Boolean.TRUE.equals(job.spec().interactive())
                        && (job.spec().origin() == null || job.spec().origin().allocation() == null)
                ? Decision.record(new JobEvent.Rerun(null, now))
                : Decision.refuse(
                        Refusal.Code.WRONG_STATE,
                        "Job " + job.id()
                                + (job.state() == JobState.FAILED
                                        ? " was interactive."
                                        : " has not failed (" + job.state() + ")."),
                        "Only a batch job that has failed can be run again.");
    }

    Decision cancel() {
        Event requested = new JobEvent.CancelRequested(now);
        return switch (job.state()) {
            case QUEUED, HELD ->
                Decision.record(requested, new JobEvent.Ended(Outcome.cancelledUnstarted(now)))
                        .andSend(job.ticket().withdraw())
                        .and(unwatch());
            case STARTING, RUNNING, SUSPENDED, STOPPING ->
                job.isBeingCancelled() ? Decision.NOTHING : Decision.record(requested);
            case CANCELLED -> Decision.NOTHING;
            case SUCCEEDED, FAILED -> alreadyEnded(job.id(), job.state());
        };
    }

    private Decision beforeItStarts(String done, Event event) {
        if (job.state().isFinal()) {
            return alreadyEnded(job.id(), job.state());
        }
        return job.current() == null
                ? Decision.record(event).andSend(job.ticket().withdraw())
                : Decision.refuse(
                        Refusal.Code.WRONG_STATE,
                        "Job " + job.id() + " is " + job.state() + ", and only a queued job can be " + done + ".",
                        "Cancel it if it must not go on.");
    }

    Decision requeue() {
        if (job.state() == JobState.FAILED) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE,
                    "Job " + job.id() + " has already ended (failed).",
                    "To run it again, use drover job requeue --failed.");
        } else if (job.state().isFinal()) {
            return alreadyEnded(job.id(), job.state());
        } else if (job.current() == null || job.isHalted(StopReason.Kind.REQUEUE)) {
            return Decision.NOTHING;
        } else if (job.isBeingCancelled()) {
            return Decision.refuse(
                    Refusal.Code.WRONG_STATE, "Job " + job.id() + " is being cancelled.", "Submit it again.");
        }
        return job.spec().rerunnable()
                ? Decision.record(
                        new JobEvent.Halted(new StopReason(StopReason.Kind.REQUEUE, "requeued on request"), now))
                : Decision.refuse(
                        Refusal.Code.WRONG_STATE,
                        "Job " + job.id() + " is not rerunnable.",
                        "Cancel it, and submit it again.");
    }

    Decision hear(Watch.Progress news) {
        Decision noted = job.state().isFinal()
                ? Decision.NOTHING
                : Decision.record(job.startConditions().hear(news).stream()
                        .map(next -> new JobEvent.Awaited(next, now))
                        .toArray(Event[]::new));
        Optional<String> broken = noted.events().isEmpty()
                ? Optional.empty()
                : ((Job) noted.applyTo(job)).startConditions().whyBroken();
        return noted.and(broken.map(why -> Decision.record(
                                new JobEvent.Ended(new Outcome(JobState.CANCELLED, why, null, null, null, now)))
                        .and(unwatch()))
                .orElse(Decision.NOTHING));
    }

    private Decision unwatch() {
        return job.startConditions().unwatch(Address.of(Workload.job(job.id())));
    }

    static Decision alreadyEnded(String id, JobState state) {
        return Decision.refuse(
                Refusal.Code.WRONG_STATE,
                "Job " + id + " has already ended (" + state + ").",
                "There is nothing left to do to it.");
    }
}

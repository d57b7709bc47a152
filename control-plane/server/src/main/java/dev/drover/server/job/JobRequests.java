package dev.drover.server.job;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.Workload;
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
        return alter.of(job, change -> beforeItStarts("altered", new JobEvent.Altered(change, null, now)));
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
        if (job.state().isFinal()) {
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

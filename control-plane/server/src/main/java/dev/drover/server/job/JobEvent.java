package dev.drover.server.job;

import dev.drover.protocol.Usage;
import dev.drover.protocol.api.JobSpec;
import dev.drover.protocol.api.JobState;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Event;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

public sealed interface JobEvent extends Event {

    private static JobState underway(Directive directive) {
        return directive.suspends() ? JobState.SUSPENDED : JobState.RUNNING;
    }

    record Submitted(String id, JobSpec spec, String owner, Instant at) implements JobEvent, Event.First {
        @Override
        public Job opened() {
            return new Job(
                    id,
                    spec,
                    owner,
                    at,
                    spec.held() ? JobState.HELD : JobState.QUEUED,
                    Ticket.FIRST,
                    null,
                    Directive.NONE,
                    null,
                    null,
                    Past.NONE);
        }
    }

    sealed interface Change extends JobEvent {
        Job evolve(Job job);
    }

    record Held(Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.in(JobState.HELD);
        }
    }

    record Released(Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.queuedAgain(job.past().withFailedLaunches(0));
        }
    }

    record Placed(Placement placement, Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.with(JobState.STARTING, placement, null, null);
        }
    }

    /** Stamped by the agent. */
    record Started(Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.with(
                    job.state() == JobState.STARTING ? underway(job.directive()) : job.state(),
                    job.placement(),
                    at,
                    null);
        }
    }

    record CancelRequested(Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.directed(JobState.STOPPING, Directive.NONE);
        }
    }

    /** The slot's policy has spoken. */
    sealed interface Directed extends Change {
        Directive directive();

        @Override
        default String why() {
            return directive().why();
        }

        /** What comes before the start takes effect at the start. */
        default Job obeyed(Job job) {
            return job.directed(job.state() == JobState.STARTING ? job.state() : underway(directive()), directive());
        }
    }

    record Suspended(Directive directive, Instant at) implements Directed {
        @Override
        public Job evolve(Job job) {
            return obeyed(job);
        }
    }

    record Continued(Directive directive, Instant at) implements Directed {
        @Override
        public Job evolve(Job job) {
            return obeyed(job);
        }
    }

    record Preempted(Directive directive, Instant at) implements Directed {
        @Override
        public Job evolve(Job job) {
            return job.directed(JobState.STOPPING, directive);
        }
    }

    /** A preempted attempt is over, and the job waits for another. */
    record Requeued(String why, @Nullable Usage usage, Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.queuedAgain(job.past().plus(usage));
        }
    }

    /** Nothing of the job ran, so it waits for another host, rerunnable or not. */
    record LaunchFailed(String why, Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            Job again = job.queuedAgain(job.past().withFailedLaunches(job.past().failedLaunches() + 1));
            return again.past().isHopeless() ? again.in(JobState.HELD) : again;
        }
    }

    record Ended(Outcome outcome) implements Change {
        @Override
        public Instant at() {
            return outcome.at();
        }

        @Override
        public Job evolve(Job job) {
            return job.with(outcome.state(), job.placement(), job.startedAt(), outcome);
        }
    }
}

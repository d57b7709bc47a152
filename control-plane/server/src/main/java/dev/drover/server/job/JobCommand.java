package dev.drover.server.job;

import dev.drover.protocol.api.job.JobChange;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.server.dispatch.Admission;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Payer;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;

/** What users ask of a job or an array. */
public sealed interface JobCommand extends Command.For<JobOrArray> {

    record Submit(String id, JobSpec spec, Payer payer) implements JobCommand, Command.Opening {
        @Override
        public Event.First open(Instant now) {
            return spec.array() == null
                    ? new JobEvent.Submitted(id, spec, payer, Ticket.FIRST, now)
                    : new ArrayEvent.Submitted(id, spec, payer, now);
        }

        @Override
        public Decision decideFor(JobOrArray job, Instant now) {
            return Decision.NOTHING;
        }
    }

    record Cancel() implements JobCommand {

        @Override
        public Decision decideFor(JobOrArray job, Instant now) {
            return job.cancel(now);
        }
    }

    record Hold() implements JobCommand {

        @Override
        public Decision decideFor(JobOrArray job, Instant now) {
            return job.hold(now);
        }
    }

    record Release() implements JobCommand {

        @Override
        public Decision decideFor(JobOrArray job, Instant now) {
            return job.release(now);
        }
    }

    /** It carries the change alone, so that it cannot undo another that comes at the same time. */
    record Alter(JobChange change, Admission admission) implements JobCommand {
        /** The rule is given what the change comes to, unless that is refused or is no different. */
        Decision of(JobOrArray job, Function<JobChange, Decision> rule) {
            return Decision.checked(() -> {
                JobSpec altered = admission.of(change.applyTo(job.spec()), job.spec());
                return altered.equals(job.spec())
                        ? Decision.NOTHING
                        : rule.apply(JobChange.between(job.spec(), altered));
            });
        }

        @Override
        public Decision decideFor(JobOrArray job, Instant now) {
            return job.alter(this, now);
        }
    }

    record Suspend(boolean on) implements JobCommand {
        @Override
        public Decision decideFor(JobOrArray job, Instant now) {
            return job.suspend(on, now);
        }
    }

    /** Runs again a job that has failed, or those members of an array, which had failed as of that round of its reruns. */
    record Rerun(List<Integer> members, int round) implements JobCommand {
        @Override
        public Decision decideFor(JobOrArray job, Instant now) {
            return job.rerun(this, now);
        }
    }

    record Requeue() implements JobCommand {

        @Override
        public Decision decideFor(JobOrArray job, Instant now) {
            return job.requeue(now);
        }
    }
}

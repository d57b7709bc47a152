package dev.drover.server.job;

import dev.drover.protocol.api.JobChange;
import dev.drover.protocol.api.JobSpec;
import dev.drover.protocol.api.JobState;
import dev.drover.server.dispatch.Rules;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import java.time.Instant;
import java.util.function.Function;

/** What users ask of a job or an array, and what an array and its members tell each other. */
public sealed interface JobCommand extends Command {

    record Submit(String id, JobSpec spec, String owner) implements JobCommand, Command.Opening {
        @Override
        public Event.First open(Instant now) {
            return spec.array() == null
                    ? new JobEvent.Submitted(id, spec, owner, Ticket.FIRST, now)
                    : new ArrayEvent.Submitted(id, spec, owner, now);
        }
    }

    record Cancel() implements JobCommand {}

    record Hold() implements JobCommand {}

    record Release() implements JobCommand {}

    /** It carries the change alone, so that it cannot undo another that comes at the same time. */
    record Alter(JobChange change, Rules rules) implements JobCommand {
        /** The rule is given what the change comes to, unless that is refused or is no different. */
        Decision of(Batched job, Function<JobChange, Decision> rule) {
            return Decision.checked(() -> {
                JobSpec altered = rules.admit(change.applyTo(job.spec()), job.owner());
                return altered.equals(job.spec())
                        ? Decision.NOTHING
                        : rule.apply(JobChange.between(job.spec(), altered));
            });
        }
    }

    record Requeue() implements JobCommand {}

    /** From an array to a member, which it creates if need be. It goes with each offer to the member, and with a cancel. */
    record Enrol(String id, JobSpec spec, String owner, Instant submittedAt, int ticket, boolean cancelled)
            implements JobCommand, Command.Opening {
        @Override
        public Event.First open(Instant now) {
            return new JobEvent.Submitted(id, spec, owner, ticket, submittedAt);
        }
    }

    /** From a member to its array, on each change and when it is woken. */
    record MemberIs(int index, JobState state) implements JobCommand {}

    record CancelMember(int index) implements JobCommand {}

    record HoldMember(int index, boolean held) implements JobCommand {}
}

package dev.drover.server.job;

import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Payer;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What an array and its members tell each other, and what users ask of a member that has no entity yet. */
public sealed interface MemberCommand extends Command {
    /** From an array to a member, which it creates if need be. It goes with each offer to the member, with a cancel, and with a rerun, which has a higher round. */
    record Enrol(
            String id,
            JobSpec spec,
            Payer payer,
            Instant submittedAt,
            int ticket,
            boolean cancelled,
            @Nullable Integer round)
            implements MemberCommand, Command.For<Job>, Command.Opening {
        @Override
        public Event.First open(Instant now) {
            return new JobEvent.Submitted(id, spec, payer, ticket, submittedAt);
        }

        @Override
        public Decision decideFor(Job job, Instant now) {
            return job.enrol(this, now);
        }
    }

    /** From a member to its array, on each change and when it is woken. */
    record MemberIs(int index, JobState state, @Nullable Integer round)
            implements MemberCommand, Command.For<JobArray> {

        @Override
        public Decision decideFor(JobArray array, Instant now) {
            return array.memberIs(this, now);
        }
    }

    record CancelMember(int index) implements MemberCommand, Command.For<JobArray> {

        @Override
        public Decision decideFor(JobArray array, Instant now) {
            return new ArrayRequests(array, now).cancelMember(index);
        }
    }

    record HoldMember(int index, boolean held) implements MemberCommand, Command.For<JobArray> {

        @Override
        public Decision decideFor(JobArray array, Instant now) {
            return new ArrayRequests(array, now).holdMember(index, held);
        }
    }
}

package dev.drover.server.job;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.drover.protocol.api.job.JobChange;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Payer;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

public sealed interface ArrayEvent extends Event {

    record Submitted(
            String id, JobSpec spec, @JsonProperty("owner") Payer payer, Instant at)
            implements ArrayEvent, Event.First {
        @Override
        public JobArray opened() {
            Members members = Members.of(requireNonNull(spec.array()).indices());
            return new JobArray(
                    id,
                    spec,
                    payer,
                    at,
                    spec.held() ? JobState.HELD : JobState.QUEUED,
                    members,
                    null,
                    null,
                    new ArrayAdmission(spec.held(), Ticket.FIRST, StartConditions.of(spec, at), null),
                    Watchers.NONE);
        }
    }

    sealed interface Change extends ArrayEvent {
        JobArray evolve(JobArray array);
    }

    /** The members' own events tell the feed of these. */
    sealed interface Bookkeeping extends Change {
        @Override
        default boolean isNews() {
            return false;
        }
    }

    record Released(Instant at) implements Change {
        @Override
        public JobArray evolve(JobArray array) {
            return array.held(false);
        }
    }

    record Held(Instant at) implements Change {
        @Override
        public JobArray evolve(JobArray array) {
            return array.held(true);
        }
    }

    /** An event of 0.1.0 has the whole new spec in place of the change. */
    record Altered(@Nullable JobChange change, @Nullable JobSpec spec, Instant at) implements Change {
        @Override
        public JobArray evolve(JobArray array) {
            JobSpec spec = change == null ? requireNonNull(this.spec) : change.uncheckedOn(array.spec());
            ArrayAdmission was = array.admission();
            return JobArrayBuilder.builder(array)
                    .spec(spec)
                    .payer(new Payer(array.owner(), spec.account()))
                    .admission(
                            was.renewed(was.held()).with(was.startConditions().from(spec.notBefore(), at)))
                    .build();
        }
    }

    record Due(Instant at) implements Change {
        @Override
        public JobArray evolve(JobArray array) {
            return array.with(array.admission().startConditions().from(null, at));
        }
    }

    record Awaited(StartConditions.Condition condition, Instant at) implements Bookkeeping {
        @Override
        public JobArray evolve(JobArray array) {
            return array.with(array.admission().startConditions().with(condition))
                    .with(array.admission().ofMembers().with(condition));
        }
    }

    record Watched(Watch.Watcher watcher, boolean watching, Instant at) implements Bookkeeping {
        @Override
        public JobArray evolve(JobArray array) {
            return JobArrayBuilder.builder(array)
                    .watchers(array.watchers().with(watcher, watching))
                    .build();
        }
    }

    /** Its first member has left the queue. */
    record Started(Instant at) implements Change {
        @Override
        public JobArray evolve(JobArray array) {
            return array.in(JobState.RUNNING, at, null);
        }
    }

    record CancelRequested(Instant at) implements Change {
        @Override
        public JobArray evolve(JobArray array) {
            return array.in(JobState.STOPPING, array.startedAt(), null)
                    .with(array.members().cancelAll());
        }
    }

    record Ended(JobState state, Instant at) implements Change {
        @Override
        public JobArray evolve(JobArray array) {
            return array.in(state, array.startedAt(), at);
        }
    }

    record Rerun(List<Integer> indices, Instant at) implements Change {
        @Override
        public JobArray evolve(JobArray array) {
            return array.in(JobState.RUNNING, array.startedAt(), null)
                    .with(array.members().rerun(indices));
        }

        @Override
        public String why() {
            return indices.size() + " failed members run again";
        }
    }

    record MembersAdmitted(List<Integer> indices, Instant at) implements Bookkeeping {
        @Override
        public JobArray evolve(JobArray array) {
            return array.with(array.members().admit(indices))
                    .with(array.admission().ofMembers().plus(array.spec(), indices));
        }
    }

    record MemberEnrolled(int index, Instant at) implements Bookkeeping {
        @Override
        public JobArray evolve(JobArray array) {
            return array.with(array.members().enrol(index, array.admission().ticket()))
                    .with(array.admission().ofMembers().without(index));
        }
    }

    record MemberCancelled(int index, Instant at) implements Bookkeeping {
        @Override
        public JobArray evolve(JobArray array) {
            return array.with(array.members().cancel(index))
                    .with(array.admission().ofMembers().without(index));
        }
    }

    record MemberSetApart(int index, JobState state, Instant at) implements Change {
        @Override
        public JobArray evolve(JobArray array) {
            ArrayAdmission was = array.admission();
            return array.with(was.renewed(was.held()))
                    .with(array.members().setApart(index, state))
                    .with(was.ofMembers()
                            .plus(array.spec(), array.members().isUnadmitted(index) ? List.of(index) : List.of()));
        }

        @Override
        public String why() {
            return "member " + index + " is " + state;
        }
    }

    record MemberChanged(int index, JobState state, Instant at) implements Bookkeeping {
        @Override
        public JobArray evolve(JobArray array) {
            return array.with(array.members().change(index, state));
        }
    }
}

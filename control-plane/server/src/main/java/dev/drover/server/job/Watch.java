package dev.drover.server.job;

import dev.drover.protocol.Workload;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** How a job or an array learns that one which it depends on has got somewhere. Both then sleep until it has. */
public sealed interface Watch extends Command.For<JobOrArray> {
    enum Stage {
        WAITING,
        STARTED,
        SUCCEEDED,
        FAILED;

        static Stage of(JobState state, @Nullable Instant startedAt) {
            return state.isFinal()
                    ? (state == JobState.SUCCEEDED ? SUCCEEDED : FAILED)
                    : startedAt != null ? STARTED : WAITING;
        }
    }

    /** One who is to be told of a job's end, or already of its start. */
    record Watcher(Address address, String job, boolean atStart) {
        boolean isDue(Stage stage) {
            return stage.compareTo(atStart ? Stage.STARTED : Stage.SUCCEEDED) >= 0;
        }

        /** A member may have no actor, so its array keeps those who wait for it. */
        @Nullable
        Integer member() {
            return JobId.parse(job).index();
        }

        Mail ask() {
            return new Mail(keeper(), new Ask(this, member() != null));
        }

        Mail unwatch() {
            return new Mail(keeper(), new Unwatch(this, member() != null));
        }

        private Address keeper() {
            return member() == null
                    ? Address.of(Workload.job(job))
                    : Address.array(JobId.parse(job).number());
        }

        Mail told(Stage stage) {
            return new Mail(address, new Progress(this, stage));
        }
    }

    /** An id does not say whether it is an array's, so the job's address is tried first. One that names neither has been pruned. */
    record Ask(Watcher watcher, boolean ofArray) implements Watch {
        @Override
        public Decision whenAbsent() {
            return Decision.send(
                    ofArray
                            ? watcher.told(Stage.FAILED)
                            : new Mail(Address.array(watcher.job()), new Ask(watcher, true)));
        }

        @Override
        public Decision decideFor(JobOrArray job, Instant now) {
            return job.watchers()
                    .add(
                            watcher,
                            job instanceof JobArray array && array.isForMember(watcher) ? Stage.WAITING : job.stage(),
                            job.watched(watcher, true, now));
        }
    }

    /** From an array to a member that has got far enough. One that has no actor was cancelled before its turn. */
    record Tell(Watcher watcher) implements Watch {
        @Override
        public Decision whenAbsent() {
            return Decision.send(watcher.told(Stage.FAILED));
        }

        @Override
        public Decision decideFor(JobOrArray member, Instant now) {
            return Decision.send(watcher.told(member.stage()));
        }
    }

    /** The answer, and then again when it is due, until the watcher says {@link Unwatch}. */
    record Progress(Watcher watcher, Stage stage) implements Watch {
        Decision acknowledged() {
            return watcher.isDue(stage) ? Decision.send(watcher.unwatch()) : Decision.NOTHING;
        }

        @Override
        public Decision whenAbsent() {
            return acknowledged();
        }

        @Override
        public Decision decideFor(JobOrArray job, Instant now) {
            return job.hear(this, now).and(acknowledged());
        }
    }

    record Unwatch(Watcher watcher, boolean ofArray) implements Watch {
        @Override
        public Decision whenAbsent() {
            return ofArray
                    ? Decision.NOTHING
                    : Decision.send(new Mail(Address.array(watcher.job()), new Unwatch(watcher, true)));
        }

        @Override
        public Decision decideFor(JobOrArray job, Instant now) {
            return job.watchers().all().contains(watcher)
                    ? Decision.record(job.watched(watcher, false, now))
                    : Decision.NOTHING;
        }
    }
}

package dev.drover.server.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.drover.protocol.Durations;
import dev.drover.protocol.Usage;
import dev.drover.protocol.api.job.HostShare;
import dev.drover.protocol.api.job.JobChange;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.JobState;
import dev.drover.protocol.api.job.Step;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Payer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

public sealed interface JobEvent extends Event {

    private static JobState underway(boolean suspended) {
        return suspended ? JobState.SUSPENDED : JobState.RUNNING;
    }

    record Submitted(
            String id, JobSpec spec, @JsonProperty("owner") Payer payer, int ticket, Instant at)
            implements JobEvent, Event.First {
        @Override
        public Job opened() {
            return new Job(
                    id,
                    spec,
                    payer,
                    at,
                    spec.held() ? JobState.HELD : JobState.QUEUED,
                    ticket,
                    null,
                    Directive.NONE,
                    null,
                    null,
                    null,
                    EarlierAttempts.NONE,
                    StartConditions.of(spec, at),
                    Watchers.NONE,
                    OtherHosts.NONE,
                    null,
                    null,
                    null,
                    null,
                    null,
                    null);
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

    /** Its own {@code onExitHold} has held it. */
    record HeldAtExit(String why, Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.changed().state(JobState.HELD).holdReason(why).build();
        }
    }

    /** The database has lost what would tell whether it should run again. */
    record HeldAfterRestore(String why, Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.changed().state(JobState.HELD).holdReason(why).build();
        }
    }

    record Released(Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.queuedAgain(job.spec(), job.past().withFailedLaunches(0));
        }
    }

    /** An event of 0.1.0 has the whole new spec in place of the change. */
    record Altered(@Nullable JobChange change, @Nullable JobSpec spec, Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            JobSpec spec = change == null ? requireNonNull(this.spec) : change.uncheckedOn(job.spec());
            StartConditions startConditions =
                    Objects.equals(spec.notBefore(), job.spec().notBefore())
                            ? job.startConditions()
                            : job.startConditions().from(spec.notBefore(), at);
            return job.queuedAgain(spec, job.past())
                    .changed()
                    .state(job.state())
                    .holdReason(job.holdReason())
                    .startConditions(startConditions)
                    .build();
        }
    }

    record Due(Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.with(job.startConditions().from(null, at));
        }
    }

    record Awaited(StartConditions.Condition condition, Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.with(job.startConditions().with(condition));
        }

        @Override
        public boolean isNews() {
            return condition.status() == StartConditions.Status.MET;
        }

        @Override
        public String why() {
            return condition.on() + " is met";
        }
    }

    sealed interface Bookkeeping extends Change {
        @Override
        default boolean isNews() {
            return false;
        }
    }

    record Watched(Watch.Watcher watcher, boolean watching, Instant at) implements Bookkeeping {
        @Override
        public Job evolve(Job job) {
            return job.changed()
                    .watchers(job.watchers().with(watcher, watching))
                    .build();
        }
    }

    record NotStartedOn(FailedStart start, Instant at) implements Bookkeeping {
        @Override
        public Job evolve(Job job) {
            return job.changed()
                    .past(job.past()
                            .withFailedStarts(Stream.concat(job.past().failedStarts().stream(), Stream.of(start))
                                    .limit(FailedStart.MOST_HOSTS)
                                    .toList()))
                    .build();
        }
    }

    record FailedStartsLapsed(Instant at) implements Bookkeeping {
        @Override
        public Job evolve(Job job) {
            return job.queuedAgain(job.spec(), job.past().withFailedStarts(List.of()));
        }
    }

    /** It gives up what was granted so far, and asks afresh. It keeps its place in line. */
    record Reticketed(Instant at) implements Bookkeeping {
        @Override
        public Job evolve(Job job) {
            return job.queuedAgain(job.spec(), job.past());
        }
    }

    record Gathered(Placement placement, Instant deadline, Instant at) implements Bookkeeping {
        @Override
        public Job evolve(Job job) {
            return job.with(job.otherHosts()
                    .with(new OtherHosts.OtherHost(placement, false, Directive.NONE, null, null), deadline));
        }
    }

    @JsonTypeName("mateChanged")
    record OtherHostChanged(@JsonProperty("mate") OtherHosts.OtherHost otherHost, Instant at) implements Bookkeeping {
        @Override
        public Job evolve(Job job) {
            return job.with(job.otherHosts().with(otherHost, null));
        }
    }

    @JsonTypeName("mateCleared")
    record OtherHostCleared(Placement placement, @Nullable Usage usage, Instant at) implements Bookkeeping {
        @Override
        public Job evolve(Job job) {
            return job.changed()
                    .past(job.past().plus(usage))
                    .otherHosts(job.otherHosts().without(placement))
                    .build();
        }
    }

    /** Its first host is silent, so what ran there may still run. */
    record LeftBehind(Placement placement, Instant at) implements Bookkeeping {
        @Override
        public Job evolve(Job job) {
            return job.with(job.otherHosts().withLeftover(placement));
        }
    }

    /** The shares are absent if it has one host, and just what its spec asks for there. */
    record Placed(Placement placement, Instant at, @Nullable List<HostShare> shares) implements Change {
        Placed(Placement placement, Instant at) {
            this(placement, at, placement.grant().shape().isShare() ? List.of(placement.share()) : null);
        }

        @Override
        public Job evolve(Job job) {
            return job.with(JobState.STARTING, placement, null, null)
                    .changed()
                    .otherHosts(job.otherHosts().without(placement).complete())
                    .shares(shares)
                    .steps(null)
                    .build();
        }
    }

    /** Those that have begun or ended since the last. */
    record StepsChanged(List<Step> steps, Instant at) implements Bookkeeping {
        @Override
        public Job evolve(Job job) {
            Map<Integer, Step> all = new TreeMap<>();
            Stream.concat(requireNonNullElse(job.steps(), List.<Step>of()).stream(), steps.stream())
                    .forEach(step -> all.put(step.number(), step));
            return job.changed().steps(List.copyOf(all.values())).build();
        }
    }

    /** Stamped by the agent. */
    record Started(Instant at, @Nullable Boolean suspended) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.with(
                            job.state() == JobState.STARTING
                                    ? underway(requireNonNullElse(suspended, job.shouldSuspend()))
                                    : job.state(),
                            job.placement(),
                            at,
                            null)
                    .changed()
                    .past(job.past().withFailedStarts(List.of()))
                    .adjustments(suspended == null ? job.adjusted().withFixedWalltime() : job.adjustments())
                    .build();
        }
    }

    record PoolsHeld(Instant at) implements Bookkeeping {
        @Override
        public Job evolve(Job job) {
            return job.changed().poolsAttempt(job.attempts()).build();
        }
    }

    /** While it runs. */
    record WalltimeChanged(long seconds, Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.changed()
                    .spec(job.spec().limitedTo(seconds))
                    .adjustments(job.adjusted().withNewWalltime())
                    .build();
        }

        @Override
        public String why() {
            return "to " + Durations.format(Duration.ofSeconds(seconds));
        }
    }

    record WalltimeKnown(String host, Instant at) implements Bookkeeping {
        @Override
        public Job evolve(Job job) {
            return job.changed().adjustments(job.adjusted().knownOn(host)).build();
        }
    }

    record SuspendRequested(Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.changed().adjustments(job.adjusted().suspended(true)).build();
        }
    }

    record ResumeRequested(Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.changed().adjustments(job.adjusted().suspended(false)).build();
        }
    }

    /** It had failed, and has all its retries again. The round is its array's. */
    record Rerun(@Nullable Integer round, Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.queuedAgain(
                            job.spec(),
                            EarlierAttempts.NONE.plus(job.view(null, null).usage()))
                    .changed()
                    .round(round)
                    .build();
        }
    }

    record CancelRequested(Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.directed(JobState.STOPPING, Directive.NONE, null);
        }
    }

    /** The slot's policy has spoken. */
    sealed interface Directed extends Change {
        Directive directive();

        @Override
        default @Nullable String why() {
            return directive().why().isEmpty() ? null : directive().why();
        }

        /** What comes before the start takes effect at the start. */
        default Job obeyed(Job job, boolean suspended) {
            return job.directed(
                    job.state() == JobState.STARTING ? job.state() : underway(suspended), directive(), null);
        }
    }

    /** The policy wants it suspended, or let go on. Its state changes once its agent has seen that. */
    record SuspensionChanged(Directive directive, Instant at) implements Directed {
        @Override
        public Job evolve(Job job) {
            return job.directed(job.state(), directive, null);
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }

    record Suspended(Directive directive, Instant at) implements Directed {
        @Override
        public Job evolve(Job job) {
            return obeyed(job, true)
                    .changed()
                    .adjustments(job.adjusted().frozen(true, at))
                    .build();
        }
    }

    record Continued(Directive directive, Instant at) implements Directed {
        @Override
        public Job evolve(Job job) {
            return obeyed(job, false)
                    .changed()
                    .adjustments(job.adjusted().frozen(false, at))
                    .build();
        }
    }

    record Preempted(Directive directive, Instant at) implements Directed {
        @Override
        public Job evolve(Job job) {
            return job.directed(JobState.STOPPING, directive, null);
        }
    }

    record Halted(StopReason halt, Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            return job.directed(JobState.STOPPING, Directive.NONE, halt);
        }
    }

    /** The end of an attempt. */
    sealed interface Closing extends Change {
        @Nullable
        Usage usage();
    }

    record Retrying(String why, @Nullable Usage usage, Instant due, Instant at) implements Closing {
        @Override
        public Job evolve(Job job) {
            return job.queuedAgain(job.spec(), job.past().plus(usage).retried())
                    .with(new StartConditions(job.startConditions().conditions(), due));
        }
    }

    /** An attempt that was cut short is over, and the job waits for another. */
    record Requeued(String why, @Nullable Usage usage, Instant at) implements Closing {
        @Override
        public Job evolve(Job job) {
            return job.queuedAgain(job.spec(), job.past().plus(usage));
        }
    }

    /** Nothing of the job ran, so it waits for another host, rerunnable or not. */
    record LaunchFailed(String why, Instant at) implements Change {
        @Override
        public Job evolve(Job job) {
            Job again = job.queuedAgain(
                    job.spec(), job.past().withFailedLaunches(job.past().failedLaunches() + 1));
            return again.past().isHopeless() ? again.in(JobState.HELD) : again;
        }
    }

    record Ended(Outcome outcome) implements Closing {
        @Override
        public @Nullable Usage usage() {
            return outcome.usage();
        }

        @Override
        public Instant at() {
            return outcome.at();
        }

        @Override
        public Job evolve(Job job) {
            return job.with(outcome.state(), job.placement(), job.startedAt(), outcome)
                    .changed()
                    .adjustments(job.adjusted().endedAt(outcome.at()))
                    .build();
        }
    }
}

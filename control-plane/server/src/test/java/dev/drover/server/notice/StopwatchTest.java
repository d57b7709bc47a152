package dev.drover.server.notice;

import static dev.drover.server.Given.NOON;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.Given;
import dev.drover.server.entity.Payer;
import dev.drover.server.job.Job;
import dev.drover.server.job.JobBuilder;
import dev.drover.server.job.JobEvent;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class StopwatchTest {
    private static final Job RUNNING = job(JobState.RUNNING, 100L);

    private static Job job(JobState state, Long walltime) {
        JobSpec spec = Given.jobSpec(",\"notices\":{\"events\":[\"limit-90\",\"limit-50\"]}"
                + (walltime == null ? "" : ",\"walltimeSeconds\":" + walltime));
        return JobBuilder.builder(new JobEvent.Submitted("1", spec, new Payer("ann"), 1, NOON).opened())
                .state(state)
                .startedAt(NOON)
                .build();
    }

    private static Instant at(int seconds) {
        return NOON.plusSeconds(seconds);
    }

    @Test
    void eachMarkThatWasAskedForIsToldOnce() {
        Stopwatch watch = Stopwatch.startedAt(NOON);
        assertThat(watch.due(RUNNING)).isEqualTo(at(50));
        assertThat(watch.event(RUNNING, at(49))).isEmpty();
        assertThat(watch.event(RUNNING, at(50))).contains("limit-50");
        watch = watch.toldAt(RUNNING, at(50));
        assertThat(watch.event(RUNNING, at(85))).isEmpty();
        assertThat(watch.due(RUNNING)).isEqualTo(at(90));
        assertThat(watch.toldAt(RUNNING, at(90)).due(RUNNING)).isNull();
    }

    @Test
    void afterAnAbsenceOnlyTheHighestMarkIsTold() {
        assertThat(Stopwatch.startedAt(NOON).event(RUNNING, at(95))).contains("limit-90");
    }

    @Test
    void suspendedTimeDoesNotCount() {
        Job suspended = job(JobState.SUSPENDED, 100L);
        assertThat(Stopwatch.isAffected(RUNNING, suspended)).isTrue();
        Stopwatch stopped = Stopwatch.startedAt(NOON).following(suspended, at(20));
        assertThat(stopped.due(suspended)).isNull();
        assertThat(stopped.following(RUNNING, at(1000)).due(RUNNING)).isEqualTo(at(1030));
    }

    @Test
    void theMarksMoveWithTheWalltime() {
        Job longer = job(JobState.RUNNING, 1000L);
        assertThat(Stopwatch.isAffected(RUNNING, longer)).isTrue();
        assertThat(Stopwatch.isAffected(RUNNING, RUNNING)).isFalse();
        assertThat(Stopwatch.startedAt(NOON)
                        .toldAt(RUNNING, at(90))
                        .following(longer, at(95))
                        .due(longer))
                .isEqualTo(at(500));
        assertThat(Stopwatch.startedAt(NOON).following(RUNNING, at(92)).event(RUNNING, at(92)))
                .contains("limit-90");
        assertThat(Stopwatch.startedAt(NOON).due(job(JobState.RUNNING, null))).isNull();
    }

    @Test
    void aJobThatIsBeingStoppedIsNoLongerTimed() {
        assertThat(Stopwatch.times(RUNNING)).isTrue();
        assertThat(Stopwatch.times(job(JobState.STOPPING, 100L))).isFalse();
    }
}

package dev.drover.server.job;

import dev.drover.protocol.api.job.JobSpec;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Owned;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A job or an array. */
public sealed interface JobOrArray extends Owned, WorkloadCommand.Receiver permits Job, JobArray {
    JobSpec spec();

    Instant submittedAt();

    @Nullable
    Instant finishedAt();

    Watchers watchers();

    /** How far it has got, for those that depend on it. */
    Watch.Stage stage();

    /** The event that adds one of those, or takes one away. */
    Event watched(Watch.Watcher watcher, boolean watching, Instant now);

    /** Of a job that it depends on. */
    Decision hear(Watch.Progress news, Instant now);

    Decision cancel(Instant now);

    Decision hold(Instant now);

    Decision release(Instant now);

    Decision alter(JobCommand.Alter alter, Instant now);

    Decision requeue(Instant now);

    Decision suspend(boolean on, Instant now);

    Decision rerun(JobCommand.Rerun rerun, Instant now);
}

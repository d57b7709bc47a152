package dev.drover.server.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.Report;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A host did not find an account or a path that the job needs. Only a start elsewhere shows that the host is to blame. */
public record FailedStart(
        String host, String why, String failure, @Nullable Integer exitCode, Instant at) {
    /** The host may have been mended since. */
    static final Duration REMEMBERED = Duration.ofMinutes(15);
    /** So many hosts cannot all be wrong, and a typo should not tour the cluster. */
    static final int MOST_HOSTS = 5;

    /** What the end of an attempt on this host says of anything missing there. */
    static Decision heard(Job job, String host, Report.JobEnd end, Instant now) {
        Report.Missing missing = end.missing();
        if (missing == null) {
            return Decision.NOTHING;
        }
        FailedStart start = new FailedStart(
                host, missing.why(), requireNonNullElse(end.failure(), missing.why()), end.exitCode(), now);
        return missing.certain()
                ? Decision.send(start.blameHost(job))
                : Decision.record(new JobEvent.NotStartedOn(start, now));
    }

    /** Why the job is to be tried on another host, if it is. */
    static @Nullable String whyTryAgain(Job job, Report.JobEnd end) {
        Report.Missing missing = end.missing();
        return missing != null
                        && (missing.certain() || job.past().failedStarts().size() + 1 < MOST_HOSTS)
                ? end.failure()
                : null;
    }

    Mail blameHost(Job job) {
        return new Mail(Address.host(host), new LedgerCommand.Lacks(job.owner(), why, at));
    }

    Report.JobEnd asEnd(Instant now) {
        return new Report.JobEnd(now, exitCode, null, failure, null, false, null);
    }
}

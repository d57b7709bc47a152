package dev.drover.server.job;

import dev.drover.protocol.Workload;
import dev.drover.server.dispatch.PoolCommand;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The rules for what a job takes from the pools. Each attempt takes it anew, and gives it back once nothing of it can be running. */
record PoolRules(Job job) {
    boolean isAwaited() {
        return job.spec().pools() != null
                && job.current() != null
                && !Objects.equals(job.poolsAttempt(), job.attempts());
    }

    private boolean isDone() {
        return job.current() == null && job.otherHosts().leftovers().isEmpty();
    }

    Decision held(int attempt, Instant now) {
        if (isDone()) {
            return Decision.send(giveBack(Math.max(attempt, job.attempts())));
        }
        return isAwaited() && attempt >= job.attempts()
                ? Decision.record(new JobEvent.PoolsHeld(now))
                : Decision.NOTHING;
    }

    Stream<PendingMessage> pending() {
        Map<String, Long> pools = job.spec().pools();
        if (pools == null || job.attempts() == 0) {
            return Stream.empty();
        } else if (isAwaited()) {
            return Stream.of(
                    new PoolCommand.Take(Workload.job(job.id()), job.attempts(), pools, job.startedAt() != null)
                            .untilAnswered());
        }
        return isDone() ? Stream.of(PendingMessage.untilReceived(giveBack(job.attempts()))) : Stream.empty();
    }

    private Mail giveBack(int attempt) {
        return new PoolCommand.GiveBack(Workload.job(job.id()), attempt).mail();
    }
}

package dev.drover.server.lockspace;

import dev.drover.protocol.Durations;
import dev.drover.server.entity.Deadlines;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The formatting or reading of an area by one host.
 *
 * @param request rises with each of the lockspace's
 */
public record Preparation(
        long request,
        String host,
        Instant deadline,
        Stage stage,
        @Nullable String failure) {
    static final Duration PATIENCE = Duration.ofMinutes(1);

    public enum Stage {
        PREPARING,
        READY,
        GONE
    }

    static Preparation first(String host, Instant now) {
        return of(1, host, now);
    }

    static Preparation of(long request, String host, Instant now) {
        return new Preparation(request, host, now.plus(PATIENCE), Stage.PREPARING, null);
    }

    public boolean isUnderWay() {
        return stage == Stage.PREPARING;
    }

    public boolean isReady() {
        return stage == Stage.READY;
    }

    boolean isAnsweredBy(LockspaceCommand.Prepared answer) {
        return isUnderWay()
                && host.equals(answer.host())
                && request == answer.news().request();
    }

    boolean isOverdue(Instant now) {
        return isUnderWay() && Deadlines.hasPassed(deadline, now);
    }

    String silence() {
        return "It did not answer within " + Durations.format(PATIENCE)
                + ". Check that it is up and that its storage answers, and try again.";
    }

    Preparation ended(@Nullable String why) {
        return new Preparation(request, host, deadline, why == null ? Stage.READY : Stage.GONE, why);
    }
}

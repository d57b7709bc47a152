package dev.drover.server.vm;

import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Placement;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A VM's latest attempt, and how far it has got. It is kept after its end, because its host has the disks.
 *
 * @param cloned this attempt or an earlier one made the disks
 */
public record Run(
        Placement placement,
        Step step,
        boolean cloned,
        @Nullable Instant startedAt,
        Directive directive) {

    public enum Step {
        PLACED,
        CLONING,
        CLONED,
        STARTED,
        ENDED
    }

    boolean isBefore(Step later) {
        return step.compareTo(later) < 0;
    }

    Run reached(Step next) {
        return new Run(placement, next, cloned || next == Step.CLONED, startedAt, directive);
    }

    Run started(Instant at) {
        return new Run(placement, Step.STARTED, true, at, directive);
    }

    Run directed(Directive told) {
        return new Run(placement, step, cloned, startedAt, told);
    }
}

package dev.drover.server.vm;

import dev.drover.protocol.agent.Order;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.entity.Debt;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A VM's latest attempt, and how far it has got. It is kept after its end, because its host answers for the disks.
 *
 * @param doubt for one that is arriving without its source's word, what became of that source
 */
public record Run(
        Placement placement,
        Step step,
        Disks disks,
        @Nullable Instant startedAt,
        Directive directive,
        Pause pause,
        @Nullable String doubt) {
    public enum Step {
        PLACED,
        CLONING,
        CLONED,
        /** It has left its source, and is not yet known to run here. */
        ARRIVING,
        STARTED,
        ENDED
    }

    /** Disks are {@code POSSIBLE} from the placement on, unless the host says that it made none. */
    public record Disks(Extent extent, @Nullable String datastoreId) {
        public enum Extent {
            NONE,
            POSSIBLE,
            MADE
        }

        static final Disks NONE = new Disks(Extent.NONE, null);
    }

    /** Whether its user has suspended it. The serial rises with each change of mind. */
    public record Pause(long serial, boolean on) {}

    static Run placed(Placement placement, @Nullable Run earlier) {
        Disks disks = earlier != null && earlier.cloned() ? earlier.disks : new Disks(Disks.Extent.POSSIBLE, null);
        return new Run(placement, Step.PLACED, disks, null, Directive.NONE, new Pause(0, false), null);
    }

    public boolean cloned() {
        return disks.extent() == Disks.Extent.MADE;
    }

    boolean isBefore(Step later) {
        return step.compareTo(later) < 0;
    }

    boolean isPaused() {
        return pause.on() || directive.suspends();
    }

    /** What a guest that has started keeps asking of its agent. Either order also finds out a lost attempt. */
    Debt upkeep(long floor) {
        long serial = floor + directive.serial() + pause.serial();
        return serial == 0
                ? Debt.routine(placement.order(Order.Check::new))
                : Debt.pressing(placement.order(attempt -> new Order.Suspend(attempt, serial, isPaused())));
    }

    Run reached(Step next) {
        return new Run(placement, next, disks, startedAt, directive, pause, doubt);
    }

    Run with(Disks known) {
        return new Run(placement, step, known, startedAt, directive, pause, doubt);
    }

    Run started(Instant at) {
        return new Run(
                placement, Step.STARTED, new Disks(Disks.Extent.MADE, disks.datastoreId()), at, directive, pause, null);
    }

    Run directed(Directive told) {
        return new Run(placement, step, disks, startedAt, told, pause, doubt);
    }

    Run paused(boolean on) {
        return new Run(placement, step, disks, startedAt, directive, new Pause(pause.serial() + 1, on), doubt);
    }

    /** The serial rises so that the target is told to run a guest that only the source's policy had suspended. */
    Run movedTo(Placement target, @Nullable String whyInDoubt) {
        return new Run(
                target,
                Step.ARRIVING,
                disks,
                null,
                Directive.NONE,
                new Pause(pause.serial() + 1, pause.on()),
                whyInDoubt);
    }
}

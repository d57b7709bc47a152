package dev.drover.server.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.entity.PendingMessage;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A VM's latest attempt, and how far it has got. It is kept after its end, because its host answers for the disks.
 *
 * @param doubt for one that is arriving without its source's word, what became of that source
 * @param seenPaused what its agent last said. While that is absent, the guest is taken to be as it was asked to be
 */
@RecordBuilder
public record Run(
        Placement placement,
        Step step,
        Disks disks,
        @Nullable Instant startedAt,
        Directive directive,
        Pause pause,
        @Nullable String doubt,
        @Nullable Boolean seenPaused,
        @Nullable Boolean diskFull) {
    public enum Step {
        PLACED,
        CLONING,
        CLONED,
        /** It has left its source, and is not yet known to run here. */
        ARRIVING,
        STARTED,
        ENDED
    }

    /**
     * Disks are {@code POSSIBLE} from the placement on, unless the host says that it made none.
     *
     * @param discarded snapshots that are not listed and may be on the disks, until the next boot removes them
     */
    public record Disks(
            Extent extent,
            @Nullable String datastoreId,
            @Nullable List<Long> discarded) {
        private static final int MOST_DISCARDED = 256;

        public enum Extent {
            NONE,
            POSSIBLE,
            MADE
        }

        static final Disks NONE = new Disks(Extent.NONE, null, null);

        Disks discarding(long snapshot) {
            List<Long> earlier = requireNonNullElse(discarded, List.of());
            return new Disks(
                    extent,
                    datastoreId,
                    Stream.concat(Stream.of(snapshot), earlier.stream())
                            .limit(MOST_DISCARDED)
                            .toList());
        }
    }

    /** Whether its user has suspended it. The serial rises with each change of mind. */
    public record Pause(long serial, boolean on) {}

    static Run placed(Placement placement, @Nullable Run earlier) {
        Disks disks =
                earlier != null && earlier.cloned() ? earlier.disks : new Disks(Disks.Extent.POSSIBLE, null, null);
        return new Run(placement, Step.PLACED, disks, null, Directive.NONE, new Pause(0, false), null, null, null);
    }

    public boolean cloned() {
        return disks.extent() == Disks.Extent.MADE;
    }

    boolean isBefore(Step later) {
        return step.compareTo(later) < 0;
    }

    boolean shouldPause() {
        return pause.on() || directive.suspends();
    }

    boolean isPaused() {
        return requireNonNullElse(seenPaused, shouldPause());
    }

    /** What was asked of its pause, where that is in force or still to come. */
    @Nullable
    String pauseReason() {
        if (diskFull != null) {
            return "its datastore is full; it goes on by itself once there is room";
        }
        if (shouldPause()) {
            String why = directive.suspends() ? directive.why() : "on request";
            return isPaused() ? why : "being suspended: " + why;
        } else if (!isPaused()) {
            return null;
        }
        return directive.serial() + pause.serial() == 0 ? "paused through libvirt, not by Drover" : "being resumed";
    }

    PendingMessage orderWhileRunning(long floor) {
        return placement.orderWhileRunning(
                floor + directive.serial() + pause.serial(),
                shouldPause(),
                seenPaused != null && seenPaused == shouldPause() && diskFull == null);
    }

    Run reached(Step next) {
        return RunBuilder.builder(this).step(next).build();
    }

    Run with(Disks known) {
        return RunBuilder.builder(this).disks(known).build();
    }

    Run started(Instant at) {
        return RunBuilder.builder(this)
                .step(Step.STARTED)
                .disks(new Disks(
                        Disks.Extent.MADE, disks.datastoreId(), step == Step.ARRIVING ? disks.discarded() : null))
                .startedAt(at)
                .doubt(null)
                .build();
    }

    Run seen(boolean paused) {
        return RunBuilder.builder(this).seenPaused(paused).build();
    }

    Run filled(boolean full) {
        return RunBuilder.builder(this).diskFull(full ? true : null).build();
    }

    Run directed(Directive told) {
        return RunBuilder.builder(this).directive(told).build();
    }

    Run paused(boolean on) {
        return RunBuilder.builder(this).pause(new Pause(pause.serial() + 1, on)).build();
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
                whyInDoubt,
                null,
                null);
    }

    Run endedAt(Placement where) {
        return new Run(where, Step.ENDED, disks, null, Directive.NONE, pause, null, null, null);
    }
}

package dev.drover.server.cluster;

import dev.drover.persistence.Roster;
import dev.drover.server.runtime.Clocks;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.setup.Setup;
import org.apache.pekko.coordination.lease.LeaseSettings;
import org.apache.pekko.coordination.lease.javadsl.Lease;

/**
 * Settles a split for Pekko's resolver: the side that takes the lease in PostgreSQL goes on, however small, and the other
 * exits. Named in {@code cluster.conf}.
 */
public final class ResolverLease extends Lease {
    private static final long PATIENCE_MILLIS = 15_000;
    private static final Executor AFTER_A_PAUSE = CompletableFuture.delayedExecutor(500, TimeUnit.MILLISECONDS);

    private final LeaseSettings settings;
    private final Roster roster;
    private volatile boolean held;

    /** Carries the roster to a class that Pekko makes by name. */
    static final class Source extends Setup {
        private final Roster roster;

        Source(Roster roster) {
            this.roster = roster;
        }
    }

    public ResolverLease(LeaseSettings settings, ExtendedActorSystem system) {
        this.settings = settings;
        this.roster = system.settings().setup().get(Source.class).orElseThrow().roster;
    }

    @Override
    public LeaseSettings getSettings() {
        return settings;
    }

    @Override
    public CompletionStage<Boolean> acquire() {
        return takeBy(Clocks.SYSTEM.steadyMillis() + PATIENCE_MILLIS).thenApply(taken -> held = taken);
    }

    /**
     * To be refused is to exit, so it keeps asking. The database may be restarting; or only one link has failed, and the
     * holder is about to exit itself. A server that has truly lost is struck off meanwhile, and exits for that.
     */
    private CompletableFuture<Boolean> takeBy(long deadlineMillis) {
        return roster.takeLease()
                .orTimeout(5, TimeUnit.SECONDS)
                .exceptionally(failure -> false)
                .thenCompose(taken -> taken || Clocks.SYSTEM.steadyMillis() > deadlineMillis
                        ? CompletableFuture.completedFuture(taken)
                        : CompletableFuture.completedFuture(deadlineMillis)
                                .thenComposeAsync(this::takeBy, AFTER_A_PAUSE));
    }

    /** A server that loses its standing is told by its presence, and exits. */
    @Override
    public CompletionStage<Boolean> acquire(Consumer<Optional<Throwable>> lost) {
        return acquire();
    }

    @Override
    public CompletionStage<Boolean> release() {
        held = false;
        return roster.releaseLease();
    }

    @Override
    public boolean checkLease() {
        return held;
    }
}

package dev.drover.server.cluster;

import dev.drover.persistence.Roster;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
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
        return roster.takeLease()
                .orTimeout(5, TimeUnit.SECONDS)
                .whenComplete((taken, failure) -> held = Boolean.TRUE.equals(taken));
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

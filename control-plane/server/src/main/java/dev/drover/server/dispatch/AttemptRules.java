package dev.drover.server.dispatch;

import dev.drover.server.entity.Decision;
import org.jspecify.annotations.Nullable;

/**
 * The rules of an attempt that hold for a job and for a VM alike: which offer is taken, which is given back, and whose
 * report counts. Each kind supplies what follows for its own state.
 */
public interface AttemptRules {
    /** The placement that holds a slot now. */
    @Nullable
    Placement current();

    /** What that slot's policy last asked of it. */
    Directive directive();

    /** Whether it is waiting for just this grant. */
    boolean wants(Grant grant);

    /** Whether a restore from a backup has made it forget this attempt, which it should take up. */
    boolean hasForgotten(WorkloadCommand.Reported reported);

    /** Records the placement, and then hears the offer again. */
    Decision place(WorkloadCommand.Offer offer);

    Decision obey(Directive newer);

    Decision adopt(WorkloadCommand.Reported forgotten);

    /** For a report on the current attempt. */
    Decision follow(WorkloadCommand.Reported reported, Placement current);

    /** For the current attempt, whose host is down. */
    Decision lose(WorkloadCommand.HostLost lost, Placement current);

    default Decision decline(Grant unwanted) {
        return unwanted.decline();
    }

    default Decision offer(WorkloadCommand.Offer offer) {
        Placement current = current();
        if (wants(offer.grant())) {
            return place(offer);
        } else if (current == null || !current.isConcernedBy(offer)) {
            return decline(offer.grant());
        }
        return offer.directive().serial() > directive().serial() ? obey(offer.directive()) : Decision.NOTHING;
    }

    default Decision reported(WorkloadCommand.Reported reported) {
        Placement current = current();
        if (hasForgotten(reported)) {
            return adopt(reported);
        }
        return current == null || !current.isSubjectOf(reported) ? reported.dismiss() : follow(reported, current);
    }

    default Decision hostLost(WorkloadCommand.HostLost lost) {
        Placement current = current();
        return current == null || !current.isConcernedBy(lost) ? Decision.NOTHING : lose(lost, current);
    }
}

package dev.drover.server.scheduler;

import dev.drover.protocol.Resources;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.Ticket;
import java.util.HashMap;
import java.util.Map;

/** What some work has at this moment: a user's, an account's or a queue's. */
final class Holdings {
    Resources all = Resources.NONE;
    Resources ofVms = Resources.NONE;
    int vms;

    /** A job is counted once, however many hosts it has. */
    final Map<Ticket, Integer> hostsByJob = new HashMap<>();

    void change(Occupant occupant, int sign) {
        Resources needs = occupant.shape().needs().times(sign);
        all = all.plus(needs);
        if (occupant.isVm()) {
            vms += sign;
            ofVms = ofVms.plus(needs);
        } else {
            hostsByJob.merge(occupant.ticket(), sign, (had, more) -> had + more == 0 ? null : had + more);
        }
    }

    int jobs() {
        return hostsByJob.size();
    }
}

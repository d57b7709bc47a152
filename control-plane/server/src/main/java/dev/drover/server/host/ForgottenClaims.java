package dev.drover.server.host;

import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Running;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Payer;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a host was given between a backup and its restore, which only its agent knows.
 *
 * @param afterClaim the last claim that the backup has
 * @param heard its agent has reported all of it
 * @param strays the work among that which still runs. No slot's actor holds it
 */
public record ForgottenClaims(long afterClaim, boolean heard, List<Grant> strays, Instant at) {

    static Grant stray(String host, Running work) {
        Attempt attempt = work.attempt();
        PlacementRequest.Batch batch = work.queue() == null ? null : new PlacementRequest.Batch(work.queue(), 1, null);
        return new Grant(
                host,
                attempt.slot(),
                attempt.claim(),
                new Ticket(attempt.workload(), 0),
                new PlacementRequest(
                        attempt.workload().kind(), work.needs(), new Payer(work.owner()), false, null, null, batch));
    }

    /** Null once there is nothing left to know. */
    @Nullable
    ForgottenClaims with(List<Grant> running, boolean complete) {
        boolean whole = heard || complete;
        return complete && running.isEmpty() ? null : new ForgottenClaims(afterClaim, whole, running, at);
    }
}

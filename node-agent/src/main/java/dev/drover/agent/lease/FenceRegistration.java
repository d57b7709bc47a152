package dev.drover.agent.lease;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import dev.drover.agent.sanlock.DeltaLease;
import dev.drover.agent.sanlock.LeaseException;
import dev.drover.protocol.agent.LockspaceOrder;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts a slot that was just joined under the fence, and takes it out again. Only its lockspace's thread uses it. */
final class FenceRegistration {
    private static final Logger LOG = LoggerFactory.getLogger(FenceRegistration.class);

    private final String name;
    private final LeaseServices services;

    /** The slot of a generation that failed, which a leave can still free. */
    private @Nullable DeltaLease abandoned;

    FenceRegistration(String name, LeaseServices services) {
        this.name = name;
        this.services = services;
    }

    /** If this throws, the slot has been given back. */
    Fence.Ruling secure(LockspaceOrder.Join order, DeltaLease slot) throws IOException {
        abandoned = null;
        try {
            services.store()
                    .save(new LeaseStore.Joined(
                            LeaseStore.VERSION, order, slot.place().hostName(), slot.generation()));
            Fence.Ruling ruling =
                    services.fence().join(name, slot.generation(), Renewals.deadlineOf(slot), order.watchdogSeconds());
            if (!ruling.live()) {
                throw new IOException("the fence did not take it in time");
            }
            if (ruling.watchdogFails()) {
                throw new IOException("the watchdog " + services.settings().watchdog() + " cannot be used, as "
                        + ruling.watchdog() + "; mend that, or start the agent without --watchdog");
            }
            return ruling;
        } catch (IOException e) {
            abandoned = slot;
            freeAbandoned();
            forget();
            throw e;
        }
    }

    /** Freeing the slot, or joining again, voids the leases at once. So neither comes until the fence has seen every holder gone. */
    void retire(Generation over) throws InterruptedException {
        // One that an earlier agent joined has no slot until its first renewal.
        abandoned = requireNonNullElseGet(over.slot(), () -> services.sanlock().abandoned(over.place, over.number));
        if (requireNonNull(over.end()).orderly() && over.holdings().isEmpty()) {
            freeAbandoned();
        }
        while (true) {
            CompletableFuture<Boolean> departure = services.fence().nextDeparture();
            try {
                if (requireNonNull(over.end()).killAt() == 0 && !over.holdings().isEmpty()) {
                    services.fence().fail(name);
                }
                if (services.fence().leave(name)) {
                    break;
                }
            } catch (IOException e) {
                if (over.renewalFailed(String.valueOf(e.getMessage()))) {
                    LOG.warn("Cannot tell whether the holders in lockspace {} are gone: {}", name, e.getMessage());
                }
            }
            Fence.await(departure);
        }
        if (requireNonNull(over.end()).orderly()) {
            freeAbandoned();
        }
        Optional.ofNullable(abandoned).ifPresent(DeltaLease::close);
        forget();
    }

    private void forget() {
        try {
            services.fence().leave(name);
            services.store().dropJoined(name);
        } catch (IOException e) {
            LOG.warn("Cannot tidy up after lockspace {}: {}", name, e.toString());
        }
    }

    void freeAbandoned() {
        DeltaLease slot = abandoned;
        abandoned = null;
        try {
            if (slot != null) {
                slot.leave();
            }
        } catch (LeaseException | InterruptedException e) {
            LOG.warn("The slot in lockspace {} is left to expire: {}", name, e.getMessage());
        }
    }
}

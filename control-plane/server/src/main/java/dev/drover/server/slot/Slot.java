package dev.drover.server.slot;

import dev.drover.protocol.Resources;
import dev.drover.protocol.api.SlotView;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Debt;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A slot. Every slot exists from the start, free; its journal begins with its first claim. */
public record Slot(
        String host, int number, long lastClaim, @Nullable Grant grant) implements State {

    public static Slot unused(String id) {
        int slash = id.lastIndexOf('/');
        return new Slot(id.substring(0, slash), Integer.parseInt(id.substring(slash + 1)), 0, null);
    }

    @Override
    public Decision decide(Command command, Instant now) {
        if (command instanceof SlotCommand.Claim claim) {
            return claim(claim.grant(), now);
        } else if (command instanceof SlotCommand.Release release) {
            return release(release.claim(), now);
        }
        throw command.misdirected(this);
    }

    private Decision claim(Grant offered, Instant now) {
        if (offered.equals(grant)) {
            return Decision.NOTHING;
        }
        if (offered.claim() <= lastClaim) {
            return Decision.send(reclaim(offered.claim()));
        }
        if (grant != null) {
            throw new IllegalStateException(offered + " was made while " + grant + " holds the slot");
        }
        return Decision.record(new SlotEvent.Claimed(offered, now));
    }

    /** A late release must not evict a newer claim. */
    private Decision release(long claim, Instant now) {
        return grant != null && grant.claim() == claim
                ? Decision.record(new SlotEvent.Released(claim, now)).andSend(reclaim(claim))
                : Decision.NOTHING;
    }

    private Mail reclaim(long claim) {
        return new Mail(Address.host(host), new LedgerCommand.Reclaim(number, claim));
    }

    @Override
    public Slot evolve(Event event) {
        return ((SlotEvent) event).evolve(this);
    }

    @Override
    public List<Debt> debts() {
        return grant == null
                ? List.of()
                : List.of(Debt.pressing(
                        new Mail(Address.of(grant.ticket().workload()), new WorkloadCommand.Offer(grant))));
    }

    @Override
    public Summary summary() {
        return new Summary(
                "slot",
                id(),
                null,
                state(),
                host,
                grant == null ? null : "claimed by " + grant.ticket().workload());
    }

    /** While it is free, it stands for the remainder. */
    public SlotView view(Resources remainder, @Nullable Instant observedAt) {
        return grant == null
                ? new SlotView(id(), host, state(), "idle", null, remainder, observedAt)
                : new SlotView(id(), host, state(), "busy", grant.ticket().workload(), grant.resources(), observedAt);
    }

    private String id() {
        return Address.slot(host, number).id();
    }

    private String state() {
        return grant == null ? "unclaimed" : "claimed";
    }
}

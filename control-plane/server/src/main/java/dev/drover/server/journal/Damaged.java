package dev.drover.server.journal;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.Resources;
import dev.drover.protocol.VmSupport;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.HostAttributes;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import dev.drover.server.host.HostCommand;
import java.time.Instant;
import java.util.List;
import java.util.TreeMap;

/**
 * The state of an actor whose journal has a gap, or an event that cannot be applied. It refuses everything and records
 * nothing. It says only what keeps others from waiting for it.
 */
public record Damaged(Address actor, String why) implements State {

    @Override
    public Decision decide(Command command, Instant now) {
        return new Decision(List.of(), answer(command), refusal());
    }

    private Refusal refusal() {
        return new Refusal(
                Refusal.Code.WRONG_STATE,
                "The record of " + actor.type() + " " + actor.id() + " is damaged, so it was set aside.",
                "Ask an admin to run drover doctor.");
    }

    private List<Mail> answer(Command command) {
        if (command instanceof WorkloadCommand.Offer offer) {
            return List.of(new Mail(Address.link(offer.grant().host()), new LinkCommand.DeclineIfIdle(offer.grant())));
        } else if (command instanceof WorkloadCommand.Unused unused) {
            return answer(new WorkloadCommand.Offer(unused.grant(), Directive.NONE));
        } else if (command instanceof WorkloadCommand.HostLost lost && lost.off()) {
            return List.of(lost.grant().giveBack());
        } else if (command instanceof SlotCommand.Claim claim && claim.policy().isDedicated()) {
            // With no policy to apply, a slot only passes things on between its host and its workload.
            return List.of(new Mail(
                    claim.grant().ticket().holder(), new WorkloadCommand.Offer(claim.grant(), Directive.NONE)));
        } else if (command instanceof HostCommand.Connect connect) {
            return List.of(new Mail(
                    Address.link(actor.id()),
                    new LinkCommand.Reject(connect.connection(), refusal().detail())));
        } else if (command instanceof LedgerCommand.Propose propose) {
            HostAttributes none =
                    new HostAttributes(Resources.NONE, null, VmSupport.PLAIN, new TreeMap<>(), List.of(), null);
            HostCapacity closed = new HostCapacity(
                    actor.id(),
                    Long.MAX_VALUE,
                    HostCapacity.Availability.CLOSED,
                    0,
                    Long.MAX_VALUE,
                    List.of(),
                    none,
                    List.of(),
                    Resources.NONE);
            return List.of(new Mail(Address.SCHEDULER, new SchedulerCommand.Answer(propose.ticket(), false, closed)));
        }
        return List.of();
    }

    @Override
    public State evolve(Event event) {
        return this;
    }

    @Override
    public List<PendingMessage> pending() {
        return List.of();
    }

    @Override
    public Summary summary() {
        throw new IllegalStateException("what is damaged is in no list");
    }
}

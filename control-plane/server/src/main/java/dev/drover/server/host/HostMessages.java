package dev.drover.server.host;

import dev.drover.protocol.api.host.HostState;
import dev.drover.server.dispatch.EvacuateDisks;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.policy.assignment.Policies;
import java.util.ArrayList;
import java.util.List;

/** What a host still has to tell the scheduler, its link, its slots and its work. */
record HostMessages(Host host) {
    List<PendingMessage> pending() {
        PendingMessage capacity = PendingMessage.toScheduler(new SchedulerCommand.CapacityChanged(host.capacity()));
        if (host.service().isRemoved()) {
            // Its link must still answer for the stopped VMs that were last here.
            return List.of(capacity, watch(HostState.DOWN, true));
        }
        List<PendingMessage> pending = new ArrayList<>(List.of(capacity));
        for (Grant grant : host.ledger().grants().values()) {
            if (host.liveness().state() == HostState.DOWN) {
                // No digest will come to show that a claim or a release was lost.
                host.offerAgain(grant).map(PendingMessage::untilDone).ifPresent(pending::add);
            }
            host.memberships()
                    .mailFor(grant, host.liveness())
                    .or(() -> host.service().mailFor(grant, host.liveness()))
                    .map(PendingMessage::untilDone)
                    .ifPresent(pending::add);
        }
        host.ledger()
                .strays()
                .forEach(stray -> host.service()
                        .mailForStray(stray, host.liveness())
                        .map(PendingMessage::untilDone)
                        .ifPresent(pending::add));
        if (host.liveness().state() == HostState.UP) {
            host.service()
                    .stoppedVms(host)
                    .forEach(vm -> pending.add(
                            PendingMessage.untilDone(new Mail(Address.of(vm), new EvacuateDisks(host.name())))));
        }
        if (host.isOwnerPresent() && host.ownership().policy().isDedicated()) {
            host.checkOwner(null).map(PendingMessage::untilDone).ifPresent(pending::add);
        }
        if (host.ownership().mustConsult()) {
            pending.add(PendingMessage.untilDone(new Mail(
                    Address.POLICIES,
                    new Policies.Consult(host.name(), host.ownership().labels()))));
        }
        pending.add(watch(host.liveness().state(), host.service().isOff()));
        if (!host.workInDoubt().isEmpty()) {
            pending.add(PendingMessage.untilDone(new Mail(
                    Address.link(host.name()),
                    new LinkCommand.Fence(host.liveness().epoch()))));
        }
        if (host.power().wakeBy() != null) {
            pending.add(PendingMessage.untilDone(new Mail(
                    Address.link(host.name()),
                    new LinkCommand.WakeMachine(host.facts().power().wakeOnLan()))));
        }
        return pending;
    }

    private PendingMessage watch(HostState state, boolean off) {
        return PendingMessage.untilReceived(new Mail(
                Address.link(host.name()),
                new LinkCommand.Watch(
                        host.liveness().epoch(),
                        state,
                        host.liveness().reason(),
                        host.liveness().shutDown() || host.service().isRemoved(),
                        !host.ownership().policy().isDedicated(),
                        off,
                        host.revision())));
    }
}

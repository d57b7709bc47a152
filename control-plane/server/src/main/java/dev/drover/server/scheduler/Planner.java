package dev.drover.server.scheduler;

import dev.drover.protocol.Workload;
import dev.drover.protocol.api.SchedulerView;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.Shape;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The scheduler's memory and policy: oldest first, and what fits nowhere does not hold up what does. It turns each
 * thing that it is told into proposals at once. All that it knows may be stale, since the host and the workload each
 * have the last word. Times are from any steady clock.
 */
public final class Planner {
    /** A workload that is still waiting this long after a proposal gets another: a message must have been lost. */
    private static final long PROPOSAL_MILLIS = 10_000;

    private final Map<Workload, Demand> wanted = new HashMap<>();
    private final Backlog backlog = new Backlog();
    private final Refusals refusals = new Refusals();
    private final Rooms rooms = new Rooms(refusals);
    private final Map<Ticket, Proposal> proposals = new LinkedHashMap<>();
    private SchedulerCommand.Switched position = Switch.UNTOUCHED.position();
    private int waitingVms;
    private boolean begun;

    private record Proposal(Demand demand, String host, long expiresMillis, boolean granted) {}

    /** Nothing is proposed until the caller has told it all that the catalog knew, and then calls this. */
    public List<Mail> begin(long nowMillis) {
        begun = true;
        return proposeAll(nowMillis);
    }

    public List<Mail> hear(SchedulerCommand command, long nowMillis) {
        if (command instanceof Demand demand) {
            want(demand);
            // No other shape fits, or it would have been proposed already.
            return backlog
                    .head(demand.shape())
                    .filter(head -> isPlacing())
                    .flatMap(head -> propose(head, nowMillis))
                    .stream()
                    .toList();
        } else if (command instanceof SchedulerCommand.Withdraw withdraw) {
            Proposal proposal = proposals.get(withdraw.ticket());
            withdraw(withdraw.ticket());
            if (proposal == null
                    || !refusals.taken(proposal.host(), proposal.demand().shape())) {
                return List.of();
            }
        } else if (command instanceof SchedulerCommand.RoomChanged changed) {
            rooms.update(changed.room());
        } else if (command instanceof SchedulerCommand.Answer answer) {
            answered(answer);
        } else if (command instanceof SchedulerCommand.Refused refused) {
            refused(refused.grant(), refused.why(), nowMillis);
        } else if (command instanceof SchedulerCommand.Switched switched && switched.revision() > position.revision()) {
            position = switched;
        }
        return proposeAll(nowMillis);
    }

    /** Gives up on the proposals that have come to nothing. */
    public List<Mail> expire(long nowMillis) {
        List<Proposal> expired = proposals.values().stream()
                .takeWhile(proposal -> proposal.expiresMillis() <= nowMillis)
                .toList();
        expired.forEach(this::abandon);
        return !refusals.age(nowMillis) && expired.isEmpty() ? List.of() : proposeAll(nowMillis);
    }

    /** Asks the sleeping hosts that the waiting work needs to wake. */
    public List<Mail> rouse() {
        return isPlacing() ? Wakings.wanted(backlog, rooms.sleepers(), refusals) : List.of();
    }

    /** They may all have gone to a server that is no more, so they expire at the next look. */
    public void doubtProposals() {
        proposals.replaceAll((ticket, proposal) ->
                new Proposal(proposal.demand(), proposal.host(), Long.MIN_VALUE, proposal.granted()));
    }

    public SchedulerView view() {
        return new SchedulerView(position.paused(), wanted.size() - waitingVms, waitingVms);
    }

    public Waiting explain(Shape shape) { return new Waiting(shape, position.paused(), rooms.all(), refusals); }

    private void want(Demand demand) {
        Workload workload = demand.ticket().workload();
        Demand known = wanted.get(workload);
        if (known != null && known.ticket().number() >= demand.ticket().number()) {
            return;
        }
        withdraw(demand.ticket());
        wanted.put(workload, demand);
        waitingVms += workload.kind() == Workload.Kind.VM ? 1 : 0;
        if (!proposals.containsKey(demand.ticket())) {
            backlog.add(demand);
        }
    }

    /** A proposal that is not yet answered stays, because the host may still grant it. */
    private void withdraw(Ticket ticket) {
        Demand known = wanted.get(ticket.workload());
        if (known == null || known.ticket().number() > ticket.number()) {
            return;
        }
        wanted.remove(ticket.workload());
        waitingVms -= ticket.workload().kind() == Workload.Kind.VM ? 1 : 0;
        backlog.remove(known);
        proposals.computeIfPresent(known.ticket(), (key, proposal) -> proposal.granted() ? null : proposal);
    }

    private void answered(SchedulerCommand.Answer answer) {
        rooms.update(answer.room());
        Proposal proposal = proposals.get(answer.ticket());
        if (proposal == null
                || proposal.granted()
                || !proposal.host().equals(answer.room().host())) {
            return;
        }
        if (answer.granted() && isWanted(proposal.demand())) {
            rooms.unpromise(proposal.host(), proposal.demand().shape());
            proposals.put(
                    answer.ticket(), new Proposal(proposal.demand(), proposal.host(), proposal.expiresMillis(), true));
        } else {
            abandon(proposal);
        }
    }

    private void refused(Grant grant, String why, long nowMillis) {
        rooms.refused(grant.host(), grant.shape(), why, nowMillis);
        Proposal proposal = proposals.get(grant.ticket());
        if (proposal != null && proposal.host().equals(grant.host())) {
            abandon(proposal);
        }
    }

    private void abandon(Proposal proposal) {
        proposals.remove(proposal.demand().ticket());
        if (!proposal.granted()) {
            rooms.unpromise(proposal.host(), proposal.demand().shape());
        }
        if (isWanted(proposal.demand())) {
            backlog.add(proposal.demand());
        }
    }

    private boolean isWanted(Demand demand) {
        return demand.equals(wanted.get(demand.ticket().workload()));
    }

    private boolean isPlacing() {
        return begun && !position.paused();
    }

    /** Stops as soon as the hosts are too full for even the smallest need, however many shapes are waiting. */
    private List<Mail> proposeAll(long nowMillis) {
        List<Mail> mail = new ArrayList<>();
        boolean hope = isPlacing() && hasRoomForAny();
        for (Demand head = backlog.headAfter(null); hope && head != null; head = backlog.headAfter(head)) {
            Optional<Mail> proposal = propose(head, nowMillis);
            proposal.ifPresent(mail::add);
            hope = proposal.isEmpty() || hasRoomForAny();
        }
        return mail;
    }

    private boolean hasRoomForAny() {
        return backlog.leastNeeds().filter(rooms::anyHas).isPresent();
    }

    private Optional<Mail> propose(Demand demand, long nowMillis) {
        return rooms.find(demand.shape()).map(host -> {
            backlog.remove(demand);
            rooms.promise(host, demand.shape());
            refusals.asked(host, demand.shape(), nowMillis);
            proposals.put(demand.ticket(), new Proposal(demand, host, nowMillis + PROPOSAL_MILLIS, false));
            return new Mail(Address.host(host), new LedgerCommand.Propose(demand.ticket(), demand.shape()));
        });
    }
}

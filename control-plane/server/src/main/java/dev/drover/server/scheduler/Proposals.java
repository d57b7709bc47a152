package dev.drover.server.scheduler;

import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The proposals that are out. Each counts as room that is taken until its hosts have answered. */
final class Proposals {
    /** A workload that is still waiting this long after a proposal gets another: a message must have been lost. */
    private static final long PATIENCE_MILLIS = 10_000;

    /** A burst waits in the backlog beyond this, and not in the journal's queues in front of users' reads. */
    private static final int MOST_IN_FLIGHT = 128;

    /** Those of the last second that have yet to be placed. An older one waits for a host, and keeps no other waiting. */
    private final Set<Ticket> inFlight = new HashSet<>();

    private final Map<Ticket, Proposal> out = new LinkedHashMap<>();
    private final HostCapacities capacities;

    record Proposal(Demand demand, List<String> hosts, Set<String> unanswered, long expiresMillis) {}

    Proposals(HostCapacities capacities) {
        this.capacities = capacities;
    }

    /** A job on several hosts is proposed to all of them at once, or to none. */
    List<Mail> make(Demand demand, Map<String, PlacementRequest> shares, long nowMillis) {
        List<String> hosts = List.copyOf(shares.keySet());
        out.put(demand.ticket(), new Proposal(demand, hosts, new HashSet<>(hosts), nowMillis + PATIENCE_MILLIS));
        inFlight.add(demand.ticket());
        List<Mail> mail = new ArrayList<>();
        shares.forEach((host, share) -> {
            capacities.promise(host, Occupant.proposed(demand.ticket(), share, nowMillis), nowMillis);
            capacities.refusals.asked(host, demand.shape(), nowMillis);
            mail.add(new Mail(Address.host(host), new LedgerCommand.Propose(demand.ticket(), share)));
        });
        return mail;
    }

    Optional<Proposal> of(Ticket ticket) {
        return Optional.ofNullable(out.get(ticket));
    }

    /** Empty if that host's answer was not awaited. */
    Optional<Proposal> answered(Ticket ticket, String host, long nowMillis) {
        Optional<Proposal> proposal =
                of(ticket).filter(known -> known.unanswered().remove(host));
        proposal.ifPresent(known -> capacities.unpromise(host, ticket, nowMillis));
        return proposal;
    }

    void drop(Proposal proposal, long nowMillis) {
        out.remove(proposal.demand().ticket());
        inFlight.remove(proposal.demand().ticket());
        proposal.unanswered()
                .forEach(host -> capacities.unpromise(host, proposal.demand().ticket(), nowMillis));
    }

    boolean isSaturated() {
        return inFlight.size() >= MOST_IN_FLIGHT;
    }

    /** To be called each second. */
    List<Proposal> expired(long nowMillis) {
        inFlight.clear();
        return out.values().stream()
                .takeWhile(proposal -> proposal.expiresMillis() <= nowMillis)
                .toList();
    }

    void expireAll() {
        out.replaceAll((ticket, proposal) ->
                new Proposal(proposal.demand(), proposal.hosts(), proposal.unanswered(), Long.MIN_VALUE));
    }
}

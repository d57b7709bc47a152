package dev.drover.server.host;

import dev.drover.protocol.api.host.HostState;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.Membership;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** What a host has last been told of its lockspaces. */
public record Memberships(NavigableMap<String, Membership> byLockspace) {
    static final Memberships NONE = new Memberships(new TreeMap<>());

    public Memberships {
        byLockspace = Collections.unmodifiableNavigableMap(byLockspace);
    }

    Decision hear(LedgerCommand.MemberOf news, Instant now) {
        return news.membership().revision() > of(news.lockspace()).revision()
                ? Decision.record(new HostEvent.MembershipChanged(news.lockspace(), news.membership(), now))
                : Decision.NOTHING;
    }

    /** So that each repeats its order to an agent that has just connected. */
    Decision wake(String host) {
        return Decision.send(byLockspace.keySet().stream()
                .map(lockspace -> new Mail(Address.membership(host, lockspace), new Command.Wake()))
                .toArray(Mail[]::new));
    }

    /** One that it has not left, whether or not it is in it now. */
    Optional<String> any() {
        return byLockspace.keySet().stream()
                .filter(lockspace -> of(lockspace).standing() != Membership.Standing.OUT)
                .findFirst();
    }

    List<String> joined() {
        return byLockspace.keySet().stream()
                .filter(lockspace -> of(lockspace).standing() == Membership.Standing.IN)
                .toList();
    }

    /** A host that is up says for itself what became of its work. */
    Optional<Mail> mailFor(Grant grant, Liveness liveness) {
        return grant.shape().wants().lockspaces().stream()
                .filter(lockspace ->
                        liveness.state() != HostState.UP && of(lockspace).standing() == Membership.Standing.FORFEIT)
                .findFirst()
                .map(lockspace -> new Mail(
                        Address.of(grant.ticket().workload()),
                        new WorkloadCommand.HostLost(
                                grant, true, "its host, " + grant.host() + ", is dead in the lockspace " + lockspace)));
    }

    private Membership of(String lockspace) {
        return byLockspace.getOrDefault(lockspace, Membership.NONE);
    }

    Memberships with(String lockspace, Membership membership) {
        NavigableMap<String, Membership> next = new TreeMap<>(byLockspace);
        next.put(lockspace, membership);
        return new Memberships(next);
    }
}

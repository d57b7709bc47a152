package dev.drover.server.host;

import dev.drover.protocol.agent.Digest;
import dev.drover.protocol.agent.Order;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Compares a host's ledger with what its agent has. Work on which they agree is not woken. */
record Reconciler(Host host) {
    Decision compare(Digest digest) {
        Map<Long, Digest.Phase> phases = new HashMap<>();
        digest.attempts().forEach(entry -> phases.put(entry.attempt().claim(), entry.phase()));
        List<Mail> mail = new ArrayList<>();
        Ledger ledger = host.ledger();
        ledger.all().forEach(grant -> {
            Digest.Phase phase = phases.remove(grant.claim());
            boolean held = ledger.holds(grant.slot(), grant.claim());
            if (held && phase == null) {
                host.offerAgain(grant).ifPresent(mail::add);
            } else if (held && !ledger.isHeard()) {
                mail.add(host.claim(grant));
            }
            if (phase == null || phase == Digest.Phase.STARTING) {
                mail.add(wake(grant));
            }
        });
        // What is left was given up. Its report reaches its workload, which has it stopped.
        digest.attempts().stream()
                .filter(entry -> ledger.isHeard()
                        && entry.phase() != Digest.Phase.ENDED
                        && phases.containsKey(entry.attempt().claim()))
                .forEach(entry -> mail.add(LinkCommand.order(host.name(), new Order.Check(entry.attempt()))));
        return new Decision(List.of(), mail, null);
    }

    /** For when even agreement proves nothing: the database was rewound, or work may have been given up. */
    Decision doubtAll() {
        return Decision.send(Stream.concat(host.claims(), host.ledger().all().map(Reconciler::wake))
                .toArray(Mail[]::new));
    }

    private static Mail wake(Grant grant) {
        return new Mail(Address.of(grant.ticket().workload()), new Command.Wake());
    }
}

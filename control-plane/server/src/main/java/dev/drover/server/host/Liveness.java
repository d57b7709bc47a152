package dev.drover.server.host;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.host.HostState;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How a host stands with its agent.
 *
 * @param agentId names the state on disk that knows what was started here
 * @param epoch rises with each connection of the agent
 * @param shutDown by drover down, or an operator's word: it stays down, whatever is heard, until an agent connects to stay
 */
public record Liveness(
        String agentId,
        long epoch,
        HostState state,
        @Nullable String reason,
        boolean shutDown,
        Instant lastHeardAt) {

    Decision connect(HostCommand.Connect connect, Ledger ledger, Instant now) {
        ToServer.Hello hello = connect.hello();
        Address link = Address.link(connect.name());
        boolean stranger = !hello.agentId().equals(agentId) && !agentId.equals(hello.replaces());
        // An agent with other state would run again what the first has started, and call the rest lost.
        if (stranger && (hello.leaving() || state == HostState.UP || !ledger.isEmpty())) {
            String why = "The name " + connect.name()
                    + " belongs to another agent, which is up or has work. Give each host its own --name. If that agent and its work are gone for good, start this one with --replace "
                    + agentId + ".";
            return Decision.send(new Mail(link, new LinkCommand.Reject(connect.connection(), why)));
        }
        if (hello.highestClaim() != null && hello.highestClaim() > ledger.lastClaim()) {
            return Decision.send(new Mail(link, new LinkCommand.Ahead(connect.connection(), hello.highestClaim())));
        }
        // An agent that keeps no record of its claims will never report any.
        boolean nothingToAdd = hello.highestClaim() == null
                || (ledger.forgotten() != null
                        && hello.highestClaim() <= ledger.forgotten().afterClaim());
        Decision unreported = nothingToAdd
                ? ledger.hear(connect.name(), new ToServer.SinceBackup(List.of(), true), now)
                : Decision.NOTHING;
        Event event = hello.leaving()
                ? new HostEvent.ShutDown(epoch + 1, now)
                : new HostEvent.Connected(hello.agentId(), epoch + 1, hello.facts(), now);
        return Decision.record(event)
                .and(unreported)
                .andSend(new Mail(link, new LinkCommand.Accept(connect.connection(), epoch + 1, ledger.restored())));
    }

    Decision judge(HostCommand.ReportSilence report, Instant now) {
        if (report.epoch() != epoch
                || (report.state() == state && (state != HostState.SUSPECT || Objects.equals(report.reason(), reason)))
                || shutDown
                || state == HostState.ASLEEP) {
            return Decision.NOTHING;
        }
        return Decision.record(new HostEvent.StateChanged(
                report.state(), report.reason(), requireNonNullElse(report.lastHeardAt(), lastHeardAt), now));
    }

    /** Its agent has said nothing for so long that it is down, though its work may well be running. */
    public boolean isSilent() {
        return state == HostState.DOWN && !shutDown;
    }

    Decision fenced(HostCommand.Fenced fenced, Instant now) {
        if (fenced.epoch() != epoch || !isSilent()) {
            return Decision.NOTHING;
        } else if (fenced.failure() == null) {
            return Decision.record(new HostEvent.DeclaredOff("the fence command", now));
        }
        String why = "its agent is silent, and " + fenced.failure();
        return why.equals(reason)
                ? Decision.NOTHING
                : Decision.record(new HostEvent.StateChanged(state, why, lastHeardAt, now));
    }

    Liveness in(HostState next, @Nullable String why, Instant heardAt) {
        return new Liveness(agentId, epoch, next, why, false, heardAt);
    }
}

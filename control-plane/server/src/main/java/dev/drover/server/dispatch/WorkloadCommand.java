package dev.drover.server.dispatch;

import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;

/** What a job or a VM hears from its slot and from an agent. */
public sealed interface WorkloadCommand extends Command {

    /** A slot is held for it. Repeated for as long as the slot is held, so that a lost release is noticed. */
    record Offer(Grant grant, Directive directive) implements WorkloadCommand {}

    record Reported(String host, Report report) implements WorkloadCommand {

        /** For a report on an attempt that is not the current one: it must not run, and need not be remembered. */
        public Decision dismiss(boolean ended) {
            return Decision.send(LinkCommand.order(
                    host, ended ? new Order.Forget(report.attempt()) : new Order.Stop(report.attempt(), 0)));
        }
    }
}

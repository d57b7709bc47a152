package dev.drover.server.dispatch;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import java.time.Instant;

/** What a job or a VM hears from its slot and from an agent. */
public sealed interface WorkloadCommand extends Command.For<WorkloadCommand.Receiver> {
    interface Receiver {
        Decision hear(WorkloadCommand news, Instant now);
    }

    interface Array {
        Decision adopt(Reported reported, Instant now);
    }

    @Override
    default Decision decideFor(Receiver workload, Instant now) {
        return workload.hear(this, now);
    }

    Decision applyTo(AttemptRules rules);

    /** A slot is held for it. Repeated when the host's agent does not have the attempt, so that a lost release is noticed. */
    record Offer(Grant grant, Directive directive) implements WorkloadCommand {
        /** An array may be about to make this member, so no receipt is given. */
        @Override
        public Decision whenAbsent() {
            return Decision.refuse(Refusal.Code.UNAVAILABLE, "There is no such work yet.", "Offer it again.");
        }

        @Override
        public Decision applyTo(AttemptRules rules) {
            return rules.offer(this);
        }
    }

    /**
     * From a host that is down.
     *
     * @param off it is known not to run there, by an operator's word or by its fence; otherwise it still may
     */
    record HostLost(Grant grant, boolean off, String why) implements WorkloadCommand {

        @Override
        public Decision applyTo(AttemptRules rules) {
            return rules.hostLost(this);
        }
    }

    /** An agent's report, which says whether the attempt began before the cluster's last restore from a backup. */
    record Reported(String host, Report report, boolean beforeRestore) implements WorkloadCommand {

        public Reported(String host, Report report) {
            this(host, report, false);
        }

        /** For a report on an attempt that is over as far as the workload goes: it must not run, nor be remembered. */
        public Decision dismiss() {
            return Decision.send(LinkCommand.order(
                    host,
                    report.hasEnded() ? new Order.Forget(report.attempt()) : new Order.Stop(report.attempt(), 0)));
        }

        /** Only after a restore from a backup can a host know of an attempt that its workload does not. */
        public boolean isAheadOf(int lastAttempt) {
            return beforeRestore && report.attempt().number() > lastAttempt;
        }

        /** The placement that such an attempt must have had. */
        public Placement placement(Ticket ticket, PlacementRequest shape) {
            Attempt attempt = report.attempt();
            return new Placement(new Grant(host, attempt.slot(), attempt.claim(), ticket, shape), attempt.number());
        }

        /** A member that the backup has no actor for may be known to its array. */
        @Override
        public Decision whenAbsent() {
            Workload workload = report.attempt().workload();
            Address holder = new Ticket(workload, 0).holder();
            return beforeRestore && !holder.equals(Address.of(workload))
                    ? Decision.send(new Mail(holder, new OfMember(this)))
                    : ofUnknownWork();
        }

        /** Work that the backup never knew is left to run to its end. */
        public Decision ofUnknownWork() {
            return report.hasEnded() ? dismiss() : Decision.NOTHING;
        }

        @Override
        public Decision applyTo(AttemptRules rules) {
            return rules.reported(this);
        }
    }

    /**
     * In place of the offer of a grant that a rewound database has and its agent does not. Work that had not yet taken it must
     * not take it now, since another host may be about to report that it ran the work.
     */
    record Unused(Grant grant) implements Command.For<Receiver> {
        @Override
        public Decision whenAbsent() {
            return Decision.send(grant.giveBack());
        }

        @Override
        public Decision decideFor(Receiver workload, Instant now) {
            Decision offered = workload.hear(new Offer(grant, Directive.NONE), now);
            boolean wouldTakeIt = !offered.events().isEmpty();
            return wouldTakeIt ? Decision.send(grant.giveBack()) : offered;
        }
    }

    /** To an array, of a member that was placed between a backup and its restore. */
    record OfMember(Reported reported) implements Command.For<Array> {
        @Override
        public Decision whenAbsent() {
            return reported.ofUnknownWork();
        }

        @Override
        public Decision decideFor(Array array, Instant now) {
            return array.adopt(reported, now);
        }
    }
}

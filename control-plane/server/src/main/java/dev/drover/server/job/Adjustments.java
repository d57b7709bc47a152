package dev.drover.server.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/**
 * What has been asked of a job's attempt since it was placed. Each serial rises with each change of mind.
 *
 * @param walltimeKnownOn the hosts that have the latest walltime
 * @param walltimeFixed its supervisor is that of 0.1.0, which takes no new walltime
 */
public record Adjustments(
        long suspensionSerial,
        boolean suspended,
        long walltimeSerial,
        List<String> walltimeKnownOn,
        boolean walltimeFixed) {
    static final Adjustments NONE = new Adjustments(0, false, 0, List.of(), false);

    Adjustments withFixedWalltime() {
        return new Adjustments(suspensionSerial, suspended, 0, List.of(), true);
    }

    Adjustments suspended(boolean on) {
        return new Adjustments(suspensionSerial + 1, on, walltimeSerial, walltimeKnownOn, walltimeFixed);
    }

    Adjustments withNewWalltime() {
        return new Adjustments(suspensionSerial, suspended, walltimeSerial + 1, List.of(), walltimeFixed);
    }

    Adjustments knownOn(String host) {
        return new Adjustments(
                suspensionSerial,
                suspended,
                walltimeSerial,
                Stream.concat(walltimeKnownOn.stream(), Stream.of(host)).toList(),
                walltimeFixed);
    }

    /** A job is suspended if either an operator or its slot's policy wants that. */
    PendingMessage orderWhileRunning(Placement placement, Directive policy, boolean isSuspended) {
        boolean wanted = suspended || policy.suspends();
        return placement.orderWhileRunning(suspensionSerial + policy.serial(), wanted, wanted == isSuspended);
    }

    /** Of a report that shows its host to have the latest walltime. */
    Decision hear(Job job, WorkloadCommand news, Instant now) {
        return walltimeSerial > 0
                        && news instanceof WorkloadCommand.Reported reported
                        && reported.report() instanceof Report.JobReport report
                        && requireNonNullElse(report.walltimeSerial(), 0L) >= walltimeSerial
                        && !walltimeKnownOn.contains(reported.host())
                        && job.placements().stream().anyMatch(placement -> placement.isSubjectOf(reported))
                ? Decision.record(new JobEvent.WalltimeKnown(reported.host(), now))
                : Decision.NOTHING;
    }

    /** Each host's ledger must know a new walltime too, since backfill and reservations go by it. */
    Stream<PendingMessage> pending(Job job) {
        if (walltimeSerial == 0 || job.state() == JobState.STOPPING) {
            return Stream.empty();
        }
        long seconds = requireNonNull(job.spec().walltimeSeconds());
        return job.placements().stream().flatMap(placement -> {
            Grant grant = placement.grant();
            long own = placement.equals(job.placement())
                    ? seconds
                    : requireNonNull(job.spec().keeper().walltimeSeconds());
            return Stream.concat(
                    Stream.of(PendingMessage.untilReceived(new Mail(
                            Address.host(grant.host()),
                            new LedgerCommand.Extend(grant.slot(), grant.claim(), walltimeSerial, seconds)))),
                    job.startedAt() == null || walltimeKnownOn.contains(grant.host())
                            ? Stream.empty()
                            : Stream.of(PendingMessage.untilDone(
                                    placement.order(attempt -> new Order.SetWalltime(attempt, walltimeSerial, own)))));
        });
    }
}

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
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What has been asked of a job's attempt since it was placed. Each serial rises with each change of mind.
 *
 * @param walltimeKnownOn the hosts that have the latest walltime
 * @param walltimeFixed its supervisor is that of 0.1.0, which takes no new walltime
 * @param suspendedMillis before the suspension that it may be in. That time does not count against its walltime
 */
@RecordBuilder
public record Adjustments(
        long suspensionSerial,
        boolean suspended,
        long walltimeSerial,
        List<String> walltimeKnownOn,
        boolean walltimeFixed,
        long suspendedMillis,
        @Nullable Instant suspendedAt) {
    static final Adjustments NONE = new Adjustments(0, false, 0, List.of(), false, 0, null);

    Adjustments withFixedWalltime() {
        return AdjustmentsBuilder.builder(this)
                .walltimeSerial(0)
                .walltimeFixed(true)
                .build();
    }

    Adjustments suspended(boolean on) {
        return AdjustmentsBuilder.builder(this)
                .suspensionSerial(suspensionSerial + 1)
                .suspended(on)
                .build();
    }

    /** As its host has seen it. */
    Adjustments frozen(boolean on, Instant at) {
        return AdjustmentsBuilder.builder(this)
                .suspendedAt(on ? at : null)
                .suspendedMillis(suspendedMillis
                        + (suspendedAt == null
                                ? 0
                                : Math.max(0, Duration.between(suspendedAt, at).toMillis())))
                .build();
    }

    /** All that is still of use once the attempt is over. */
    @Nullable
    Adjustments endedAt(Instant at) {
        long millis = frozen(false, at).suspendedMillis;
        return millis == 0
                ? null
                : AdjustmentsBuilder.builder(NONE).suspendedMillis(millis).build();
    }

    Adjustments withNewWalltime() {
        return AdjustmentsBuilder.builder(this)
                .walltimeSerial(walltimeSerial + 1)
                .walltimeKnownOn(List.of())
                .build();
    }

    Adjustments knownOn(String host) {
        return AdjustmentsBuilder.builder(this)
                .walltimeKnownOn(
                        Stream.concat(walltimeKnownOn.stream(), Stream.of(host)).toList())
                .build();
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

    /** Each host's ledger must know when the job now ends, since backfill and reservations go by it. */
    Stream<PendingMessage> pending(Job job) {
        long lost = suspendedMillis / 1000;
        if (walltimeSerial + lost == 0 || job.spec().walltimeSeconds() == null || job.state() == JobState.STOPPING) {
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
                            new LedgerCommand.Extend(
                                    grant.slot(), grant.claim(), walltimeSerial + lost, seconds + lost)))),
                    walltimeSerial == 0 || job.startedAt() == null || walltimeKnownOn.contains(grant.host())
                            ? Stream.empty()
                            : Stream.of(PendingMessage.untilDone(
                                    placement.order(attempt -> new Order.SetWalltime(attempt, walltimeSerial, own)))));
        });
    }
}

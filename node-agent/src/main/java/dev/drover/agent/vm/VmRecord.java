package dev.drover.agent.vm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.MachineModel;
import dev.drover.protocol.agent.MigrationEndpoint;
import dev.drover.protocol.agent.Report.VmEnd;
import dev.drover.protocol.agent.Report.VmReport;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.lockspace.LeaseUse;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the agent keeps on disk of one VM: its latest attempt here.
 *
 * @param launch written before libvirt hears of the attempt: without it there can be no domain
 * @param outcome how the attempt ends. It is reported only in {@link Phase#ENDED}
 * @param operation the latest, written before any of it is done
 * @param leasing absent for a VM that has no leases
 */
record VmRecord(
        int version,
        Attempt attempt,
        Phase phase,
        Storage disks,
        @Nullable Launch launch,
        @Nullable Instant startedAt,
        @Nullable Stop stop,
        @Nullable VmEnd outcome,
        @Nullable Operation operation,
        @Nullable Leasing leasing) {
    static final int VERSION = 1;

    enum Phase {
        ACTIVE,
        /** The outcome is known, and the domain may still exist. */
        ENDING,
        ENDED,
        FORGOTTEN
    }

    /**
     * @param datastore absent for the local one
     * @param kept the disks exist, and as far as this host knows it answers for them
     */
    record Storage(
            @Nullable String datastore,
            boolean kept,
            @Nullable Instant cloneStartedAt,
            @Nullable Instant cloneFinishedAt,
            @Nullable String datastoreId) {
        Storage in(@Nullable String name, boolean keeping) {
            return new Storage(name, keeping, cloneStartedAt, cloneFinishedAt, datastoreId);
        }
    }

    /**
     * @param daemon the {@code --libvirt} setting that reaches the domain
     * @param arriving the guest comes by migration, and is never booted to start the attempt
     */
    record Launch(
            Instant at,
            String daemon,
            boolean arriving,
            @Nullable MachineModel model) {
        Launch(Instant at, String daemon, boolean arriving) {
            this(at, daemon, arriving, null);
        }
    }

    /** @param versions what a guest that migrates here must find: those that its source held */
    record Leasing(List<LeaseUse> uses, Map<String, Long> versions) {}

    /** @param reason replaces the usual words for the end */
    record Stop(Instant killAt, @Nullable String reason) {}

    /** @param booting a reboot or a revert has removed the old domain, so any that exists is the new one */
    record Operation(
            long number,
            VmOperation task,
            Instant at,
            boolean booting,
            @Nullable Instant finishedAt,
            @Nullable String failure) {
        Operation nowBooting() {
            return new Operation(number, task, at, true, null, null);
        }

        Operation finished(Instant when, @Nullable String why) {
            return new Operation(number, task, at, booting, when, why);
        }
    }

    /** A new attempt, which takes over the disks that an earlier one kept. */
    static VmRecord of(Attempt attempt, @Nullable VmRecord earlier) {
        Storage none = new Storage(null, false, null, null, null);
        return new VmRecord(
                VERSION,
                attempt,
                Phase.ACTIVE,
                earlier == null ? none : none.in(earlier.disks.datastore(), earlier.disks.kept()),
                null,
                null,
                null,
                null,
                null,
                null);
    }

    String id() {
        return attempt.workload().id();
    }

    boolean over() {
        return phase == Phase.ENDED || phase == Phase.FORGOTTEN;
    }

    /** The operation that is not finished, if any. */
    @Nullable
    Operation underWay() {
        return operation == null || operation.finishedAt() != null ? null : operation;
    }

    VmReport report(@Nullable MigrationEndpoint endpoint, @Nullable Boolean paused, boolean diskFull) {
        return new VmReport(
                attempt,
                disks.cloneStartedAt(),
                disks.cloneFinishedAt(),
                disks.datastoreId(),
                endpoint,
                startedAt,
                over() ? outcome : null,
                paused,
                diskFull ? true : null,
                launch == null ? null : launch.model());
    }

    VmRecord storing(@Nullable String datastore, boolean kept) {
        return with(disks.in(datastore, kept));
    }

    VmRecord keeping(boolean kept) {
        return storing(disks.datastore(), kept);
    }

    VmRecord cloning(Instant at) {
        return with(new Storage(
                disks.datastore(), disks.kept(), requireNonNullElse(disks.cloneStartedAt(), at), null, null));
    }

    VmRecord cloned(Instant at, @Nullable String datastoreId) {
        return with(new Storage(disks.datastore(), true, disks.cloneStartedAt(), at, datastoreId));
    }

    VmRecord launched(Launch how) {
        return with(phase, how, startedAt, stop, outcome);
    }

    VmRecord bootedWith(@Nullable MachineModel model) {
        return model == null || launch == null
                ? this
                : launched(new Launch(launch.at(), launch.daemon(), launch.arriving(), model));
    }

    /** libvirt never heard of it after all. Disks that are given up go with the end of the attempt. */
    VmRecord unlaunched(boolean givingUpDisks) {
        return (givingUpDisks ? keeping(false).cloning(requireNonNull(disks.cloneStartedAt())) : this)
                .with(phase, null, startedAt, stop, outcome);
    }

    VmRecord started(Instant at) {
        return keeping(true).with(phase, launch, at, stop, outcome);
    }

    /** A second request can bring the deadline forward, and give the reason that the first lacked. */
    VmRecord stopping(Stop asked) {
        Stop merged = stop == null
                ? asked
                : new Stop(
                        Collections.min(List.of(stop.killAt(), asked.killAt())),
                        stop.reason() == null ? asked.reason() : stop.reason());
        return with(phase, launch, startedAt, merged, outcome);
    }

    VmRecord ending(Verdict verdict, Instant at) {
        return with(
                Phase.ENDING,
                launch,
                startedAt,
                stop,
                new VmEnd(at, verdict.failed(), verdict.reason(), false, verdict.hostFault(), null));
    }

    VmRecord departed(Instant at) {
        return keeping(false)
                .with(
                        Phase.ENDING,
                        launch,
                        startedAt,
                        stop,
                        new VmEnd(at, false, "migrated to another host", true, null, null));
    }

    VmRecord ended(Instant at) {
        VmEnd how = requireNonNull(outcome);
        return with(
                Phase.ENDED,
                launch,
                startedAt,
                stop,
                new VmEnd(at, how.failed(), how.reason(), how.departed(), how.hostFault(), null));
    }

    VmRecord forgotten() {
        return with(Phase.FORGOTTEN, launch, startedAt, stop, outcome);
    }

    VmRecord needing(List<LeaseUse> uses, Map<String, Long> versions) {
        return new VmRecord(
                version,
                attempt,
                phase,
                disks,
                launch,
                startedAt,
                stop,
                outcome,
                operation,
                uses.isEmpty() ? null : new Leasing(uses, versions));
    }

    VmRecord with(Operation latest) {
        return new VmRecord(version, attempt, phase, disks, launch, startedAt, stop, outcome, latest, leasing);
    }

    private VmRecord with(Storage storage) {
        return new VmRecord(version, attempt, phase, storage, launch, startedAt, stop, outcome, operation, leasing);
    }

    private VmRecord with(
            Phase phase,
            @Nullable Launch launch,
            @Nullable Instant startedAt,
            @Nullable Stop stop,
            @Nullable VmEnd outcome) {
        return new VmRecord(version, attempt, phase, disks, launch, startedAt, stop, outcome, operation, leasing);
    }
}

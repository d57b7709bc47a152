package dev.drover.protocol.agent;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.drover.protocol.api.job.HostShare;
import dev.drover.protocol.api.job.JobSpec;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a workload's actor wants of an agent. An order may be lost, repeated or late, so each is safe to repeat, and
 * the agent answers each but {@link Forget} with the attempt's present {@link Report}.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
    @JsonSubTypes.Type(value = Order.StartJob.class, name = "startJob"),
    @JsonSubTypes.Type(value = Order.StartVm.class, name = "startVm"),
    @JsonSubTypes.Type(value = Order.ReceiveVm.class, name = "receiveVm"),
    @JsonSubTypes.Type(value = Order.CommitVm.class, name = "commitVm"),
    @JsonSubTypes.Type(value = Order.Operate.class, name = "operate"),
    @JsonSubTypes.Type(value = Order.Stop.class, name = "stop"),
    @JsonSubTypes.Type(value = Order.Suspend.class, name = "suspend"),
    @JsonSubTypes.Type(value = Order.SetWalltime.class, name = "setWalltime"),
    @JsonSubTypes.Type(value = Order.DeleteVm.class, name = "deleteVm"),
    @JsonSubTypes.Type(value = Order.DropDisks.class, name = "dropDisks"),
    @JsonSubTypes.Type(value = Order.Check.class, name = "check"),
    @JsonSubTypes.Type(value = Order.Forget.class, name = "forget")
})
public sealed interface Order {
    Attempt attempt();

    /**
     * Runs the job once as its owner, unless this attempt was ever started or stopped.
     *
     * @param hosts all of this attempt's, for its node file. The first runs its program, once each of the others holds its slot
     * @param ordinaryOnly no admin has added its owner, so it must not run if that is a system account here, or has expired
     * @param shares what it has on each of those hosts, unless that is one host and the spec says it all
     * @param stepContacts for the first host, how its steps reach each of the others
     * @param keeper this only holds a slot on one of the others
     */
    record StartJob(
            Attempt attempt,
            String owner,
            JobSpec spec,
            List<String> hosts,
            @Nullable Boolean ordinaryOnly,
            @Nullable List<HostShare> shares,
            @Nullable Map<String, String> stepContacts,
            @Nullable Boolean keeper)
            implements Order {
        public StartJob(Attempt attempt, String owner, JobSpec spec, List<String> hosts) {
            this(attempt, owner, spec, hosts, null, null, null, null);
        }

        public StartJob ofOrdinaryAccount() {
            return new StartJob(attempt, owner, spec, hosts, true, shares, stepContacts, keeper);
        }
    }

    /**
     * Boots the VM once, unless this attempt was ever started or stopped.
     *
     * @param cloned an earlier attempt made the disks: if they are gone the start fails, and never clones afresh
     * @param discarded snapshots that are not listed, and that the disks may still hold. They are removed before the boot
     */
    record StartVm(
            Attempt attempt,
            Blueprint vm,
            boolean cloned,
            @Nullable List<Long> discarded,
            @Nullable String owner) implements Order {
        public StartVm(Attempt attempt, Blueprint vm, boolean cloned) {
            this(attempt, vm, cloned, null, null);
        }
    }

    /**
     * Opens a {@link MigrationEndpoint} for a VM that is to migrate here, and reports it. What arrives stays paused until the source, whose
     * own copy is then gone, or a {@link CommitVm} says that it may run; only then is it reported as started. Before that a
     * {@link Stop} or a {@link Check} ends the attempt without ever running it. Its disks are never touched, unless they are to come too.
     */
    record ReceiveVm(
            Attempt attempt,
            Blueprint vm,
            @Nullable String owner,
            @Nullable DiskMove disks) implements Order {}

    /** The source's copy is gone, so this one is the VM. If no whole copy is here, the attempt ends as failed. */
    record CommitVm(Attempt attempt, boolean paused) implements Order {}

    /**
     * Does the task once, and answers with {@link Report.Operated} each time that it is asked after that. One with a lower
     * number than the last does nothing. The attempt is the VM's latest, and may have ended. A delete calls it off, and a stop calls off a reboot or a migration.
     */
    record Operate(Attempt attempt, long number, VmOperation task, Blueprint vm) implements Order {}

    /**
     * Asks the workload to end (TERM, or the ACPI button) and kills it after the grace period. A repeat can only bring
     * that deadline forward. An attempt that has not started ends at once, and never will start.
     */
    record Stop(Attempt attempt, long graceSeconds) implements Order {}

    /**
     * Freezes a job or pauses a VM that was reported as started, or lets it go on. A stop lets it go on too, for good.
     * An attempt that the agent does not know is answered as for a {@link Check}.
     *
     * @param serial rises with each change of mind, so that an order which was overtaken does nothing
     */
    record Suspend(Attempt attempt, long serial, boolean suspended) implements Order {}

    /**
     * Gives a job that was reported as started another walltime, counted from its start. Its signal before the limit moves
     * with it. An attempt that the agent does not know is answered as for a {@link Check}.
     *
     * @param serial rises with each change, so that an order which was overtaken does nothing
     */
    record SetWalltime(Attempt attempt, long serial, long walltimeSeconds) implements Order {}

    /** Kills the VM whose last attempt this was, and removes its disks and its log. */
    record DeleteVm(Attempt attempt, @Nullable String sharedDatastore) implements Order {}

    /**
     * Removes a copy of a VM's disks that is no longer the VM's. Any other that is in its place stays.
     *
     * @param datastore where the VM's own disks are; absent if only volumes were copied
     * @param made this operation made the copy. Otherwise it replaced it
     */
    record DropDisks(
            Attempt attempt, long operation, @Nullable String datastore, List<VolumeFile> volumes, boolean made)
            implements Order {}

    /** Asks after an attempt that was reported as started. One that the agent does not know has ended, as lost. */
    record Check(Attempt attempt) implements Order {}

    /** The attempt's end is in the journal, so the agent need not report it again. Its log stays. */
    record Forget(Attempt attempt) implements Order {}
}

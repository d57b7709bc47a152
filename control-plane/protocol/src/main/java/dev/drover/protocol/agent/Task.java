package dev.drover.protocol.agent;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;

/** What a host does for one of a VM's operations. A snapshot is known to it by number. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
    @JsonSubTypes.Type(value = Task.Reboot.class, name = "reboot"),
    @JsonSubTypes.Type(value = Task.TakeSnapshot.class, name = "takeSnapshot"),
    @JsonSubTypes.Type(value = Task.Revert.class, name = "revert"),
    @JsonSubTypes.Type(value = Task.DeleteSnapshot.class, name = "deleteSnapshot"),
    @JsonSubTypes.Type(value = Task.SaveDisk.class, name = "saveDisk"),
    @JsonSubTypes.Type(value = Task.Migrate.class, name = "migrate")
})
public sealed interface Task {
    /** Stops the guest as {@link Order.Stop} would, and boots it again within the same attempt. */
    record Reboot(long graceSeconds) implements Task {}

    /** Of all its writable disks at one instant, running or not. */
    record TakeSnapshot(long snapshot) implements Task {}

    /** A guest that runs is killed first, and boots from the reverted disks within the same attempt. */
    record Revert(long snapshot) implements Task {}

    record DeleteSnapshot(long snapshot) implements Task {}

    /** Uploads a stopped VM's disk, whole, to {@link AgentProtocol#savedDiskPath}. */
    record SaveDisk(int disk) implements Task {}

    /**
     * Moves the guest, which arrives paused. Success is told only as an end that has {@code departed}. A failure says
     * that the guest is still here, and that the target will never be told to run its copy.
     */
    record Migrate(MigrationEndpoint door) implements Task {}
}

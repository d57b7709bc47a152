package dev.drover.protocol.agent;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import org.jspecify.annotations.Nullable;

/**
 * An operation on a VM: what its user asks for, what its journal keeps and what its host is ordered to do. The server and
 * the agent each have one {@link Handler}. A user names a snapshot or a target, and the VM fills in its number or endpoint.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
    @JsonSubTypes.Type(value = VmOperation.Reboot.class, name = "reboot"),
    @JsonSubTypes.Type(value = VmOperation.TakeSnapshot.class, name = "takeSnapshot"),
    @JsonSubTypes.Type(value = VmOperation.Revert.class, name = "revert"),
    @JsonSubTypes.Type(value = VmOperation.DeleteSnapshot.class, name = "deleteSnapshot"),
    @JsonSubTypes.Type(value = VmOperation.SaveDisk.class, name = "saveDisk"),
    @JsonSubTypes.Type(value = VmOperation.ChangeDevices.class, name = "changeDevices"),
    @JsonSubTypes.Type(value = VmOperation.Backup.class, name = "backup"),
    @JsonSubTypes.Type(value = VmOperation.MoveDisks.class, name = "moveDisks"),
    @JsonSubTypes.Type(value = VmOperation.SendDisks.class, name = "sendDisks"),
    @JsonSubTypes.Type(value = VmOperation.Migrate.class, name = "migrate")
})
public sealed interface VmOperation {
    /** As the API shows it. */
    String kind();

    <R> R applyTo(Handler<R> handler);

    interface Handler<R> {
        R reboot(Reboot reboot);

        R takeSnapshot(TakeSnapshot take);

        R revert(Revert revert);

        R deleteSnapshot(DeleteSnapshot delete);

        R saveDisk(SaveDisk save);

        R migrate(Migrate migrate);

        R sendDisks(SendDisks send);

        R moveDisks(MoveDisks move);

        R changeDevices(ChangeDevices change);

        R backup(Backup backup);
    }

    /** Stops the guest as {@link Order.Stop} would, and boots it again within the same attempt. */
    record Reboot(long graceSeconds) implements VmOperation {
        @Override
        public String kind() {
            return "reboot";
        }

        @Override
        public <R> R applyTo(Handler<R> handler) {
            return handler.reboot(this);
        }
    }

    /** Of all its writable disks at one instant, running or not. */
    record TakeSnapshot(long snapshot) implements VmOperation {
        public static final TakeSnapshot BY_NAME = new TakeSnapshot(0);

        @Override
        public String kind() {
            return "snapshot";
        }

        @Override
        public <R> R applyTo(Handler<R> handler) {
            return handler.takeSnapshot(this);
        }
    }

    /** A guest that runs is killed first, and boots from the reverted disks within the same attempt. */
    record Revert(long snapshot) implements VmOperation {
        public static final Revert BY_NAME = new Revert(0);
        public static final String KIND = "revert";

        @Override
        public String kind() {
            return KIND;
        }

        @Override
        public <R> R applyTo(Handler<R> handler) {
            return handler.revert(this);
        }
    }

    record DeleteSnapshot(long snapshot) implements VmOperation {
        public static final DeleteSnapshot BY_NAME = new DeleteSnapshot(0);

        @Override
        public String kind() {
            return "delete-snapshot";
        }

        @Override
        public <R> R applyTo(Handler<R> handler) {
            return handler.deleteSnapshot(this);
        }
    }

    /** Uploads a stopped VM's disk, whole, to {@link AgentProtocol#savedDiskPath}. */
    record SaveDisk(int disk) implements VmOperation {
        public static final String KIND = "save-disk";

        @Override
        public String kind() {
            return KIND;
        }

        @Override
        public <R> R applyTo(Handler<R> handler) {
            return handler.saveDisk(this);
        }
    }

    /**
     * Moves the guest, which arrives paused. Success is told only as an end that has {@code departed}. A failure says
     * that the guest is still here, and that the target will never be told to run its copy.
     */
    record Migrate(
            @JsonProperty("door") @Nullable MigrationEndpoint endpoint,
            @Nullable DiskMove disks) implements VmOperation {
        public static final Migrate BY_NAME = new Migrate(null, null);
        public static final String KIND = "migrate";

        @Override
        public String kind() {
            return KIND;
        }

        @Override
        public <R> R applyTo(Handler<R> handler) {
            return handler.migrate(this);
        }
    }

    /** The migration of a stopped VM. It succeeds once the target has every file on its disk. */
    record SendDisks(
            @Nullable MigrationEndpoint endpoint, @Nullable DiskMove disks) implements VmOperation {
        /** As a user asks for it, also of a VM that runs. */
        public static final SendDisks BY_NAME = new SendDisks(null, null);

        @Override
        public String kind() {
            return Migrate.KIND;
        }

        @Override
        public <R> R applyTo(Handler<R> handler) {
            return handler.sendDisks(this);
        }
    }

    /** Copies a stopped VM's own disks to another datastore of its host, which is marked with this id if it is shared. */
    record MoveDisks(String datastore, @Nullable String datastoreId) implements VmOperation {
        public static final String KIND = "move";

        @Override
        public String kind() {
            return KIND;
        }

        @Override
        public <R> R applyTo(Handler<R> handler) {
            return handler.moveDisks(this);
        }
    }

    /**
     * Gives the VM these devices. A failure says that it has none that it did not have before.
     *
     * @param key that of the request, by which a second try is known
     */
    record ChangeDevices(Devices from, Devices to, @Nullable String key) implements VmOperation {
        @Override
        public String kind() {
            return "change-devices";
        }

        @Override
        public <R> R applyTo(Handler<R> handler) {
            return handler.changeDevices(this);
        }
    }

    /** Copies all its disks as they are at one instant, and keeps the copy on its host for a {@link GuestStream}. */
    record Backup() implements VmOperation {
        public static final String KIND = "backup";

        @Override
        public String kind() {
            return KIND;
        }

        @Override
        public <R> R applyTo(Handler<R> handler) {
            return handler.backup(this);
        }
    }
}

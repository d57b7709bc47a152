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
    record Migrate(@JsonProperty("door") @Nullable MigrationEndpoint endpoint) implements VmOperation {
        public static final Migrate BY_NAME = new Migrate(null);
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
}

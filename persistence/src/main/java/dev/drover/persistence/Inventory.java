package dev.drover.persistence;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;

/** The images, networks, volumes, firewalls and templates, and which of them each VM holds. */
public final class Inventory {
    private final Database database;

    /** The tables, within one transaction. */
    public static final class Tables {
        private final Handle handle;

        public Tables(Handle handle) {
            this.handle = handle;
        }

        public ImageTable images() {
            return new ImageTable(handle);
        }

        public VmTable vms() {
            return new VmTable(handle);
        }

        public NetworkTable networks() {
            return new NetworkTable(handle);
        }

        public VolumeTable volumes() {
            return new VolumeTable(handle);
        }

        public DocumentTable firewalls() {
            return new DocumentTable(handle, "firewall");
        }

        public DocumentTable templates() {
            return new DocumentTable(handle, "template");
        }

        public void note(String by, String action, String subject) {
            Audit.note(handle, by, action, subject);
        }

        /**
         * Lets a VM that is about to be created hold images and addresses, until the catalog says that it is deleted. Two tries
         * for one VM take turns. False if the VM exists already.
         */
        public boolean admit(long vm) {
            return handle.execute("""
                    INSERT INTO holder (vm) SELECT ? WHERE NOT EXISTS (SELECT FROM catalog WHERE actor = ?)
                    ON CONFLICT (vm) DO UPDATE SET unborn_since = now() WHERE holder.unborn_since IS NOT NULL""", vm, "vm|" + vm) == 1;
        }

        /** Whether that id was ever given out, or was skipped in a restore. */
        public boolean isPastId(long vm) {
            return handle.select("SELECT ? <= last_value FROM vm_id", vm)
                    .mapTo(boolean.class)
                    .one();
        }

        /** Frees what was set aside for VMs whose server died before it could create them. */
        public void freeAbandoned() {
            handle.execute("""
                    DELETE FROM holder WHERE unborn_since < now() - interval '1 hour'
                    AND NOT EXISTS (SELECT FROM event_journal WHERE persistence_id = 'vm|' || vm)""");
        }
    }

    public Inventory(Database database) {
        this.database = database;
    }

    public <T> CompletableFuture<T> transact(Function<Tables, T> work) {
        return database.change(handle -> work.apply(new Tables(handle)));
    }
}

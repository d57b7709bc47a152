package dev.drover.agent.libvirt;

import dev.drover.agent.load.ProcessStat;
import dev.drover.agent.migration.TargetDescription;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** All that Drover asks of libvirt. Each call has a deadline, and one that throws leaves its outcome unknown. */
public interface Hypervisor extends AutoCloseable {

    enum State {
        MISSING,
        STARTING,
        /** QEMU is alive, and nobody has paused its guest. */
        RUNNING,
        PAUSED,
        /** Paused by QEMU, because a write found no room. */
        DISK_FULL,
        /** Paused by libvirt or QEMU, as at either end of a migration that is not complete. */
        HALTED,
        /** It migrated whole, and its QEMU here is gone. */
        MIGRATED,
        POWERED_OFF,
        /** QEMU obeyed a signal from someone other than libvirt, as when its host shuts down. */
        TERMINATED,
        DESTROYED,
        CRASHED,
        /** Defined and not running, with no word of why: it never ran, or ran before the daemon last started. */
        OFF;

        public boolean isAlive() {
            return this == STARTING || this == RUNNING || this == PAUSED || this == DISK_FULL || this == HALTED;
        }
    }

    /** A daemon's socket, and whether it is an ordinary user's. */
    record Endpoint(Path socket, boolean session) {}

    /** Hints to read a state again. They come on libvirt's thread, which must not wait. */
    public interface Listener {
        void changed(String domain);

        /** Events may have been missed. */
        void connected();
    }

    void listen(Listener listener);

    /** The setting that names this daemon: {@code private}, {@code off} or a URI. */
    String daemon();

    /** The cause and the remedy, if no VM can start. */
    @Nullable
    String whyUnusable();

    /** It did answer once, and has now been out of reach for longer than a restart takes. */
    boolean isSilent();

    State state(String domain) throws IOException, InterruptedException;

    /** Defines and boots the domain. If this is interrupted or times out, it is STARTING until the outcome is known. */
    void start(String domain, String xml, boolean paused) throws IOException, InterruptedException;

    /** Its QEMU, if that runs where this agent can see it. */
    List<ProcessStat.Id> processes(String domain);

    /** Defines the domain without booting it, for a migrating guest to fill. */
    void define(String domain, String xml) throws IOException, InterruptedException;

    /** Why libvirt could not start such a domain. Nothing is defined. */
    Optional<String> objection(String xml) throws IOException, InterruptedException;

    Models models(boolean kvm) throws IOException, InterruptedException;

    RunningGuest guest(String domain) throws IOException;

    /** Of all its own writable disks at one instant, or of none. */
    void takeSnapshot(String domain, String name, boolean withVolumes) throws IOException, InterruptedException;

    /** From each disk that has it. */
    void deleteSnapshot(String domain, String name) throws IOException, InterruptedException;

    /** Where a migrating guest's source can be put through to this daemon. */
    Endpoint endpoint() throws IOException;

    /** Sends the guest to the daemon at this URI, where it stays paused. It ends early only if the way there is cut.
     *
     * @param disks the targets of those to copy. With any, all goes through the target's {@link TargetDescription#sockets}
     */
    void migrate(String domain, String uri, TargetDescription target, boolean unsafe, List<String> disks)
            throws IOException, InterruptedException;

    /** Returns at once. The guest may not notice. */
    void pressPowerButton(String domain);

    /** Returns at once. The domain's state says whether it worked. */
    void setPaused(String domain, boolean paused);

    /** Kills and undefines the domain, as far as it exists. */
    void remove(String domain) throws IOException, InterruptedException;

    /** Closes, and stops the daemon if it is Drover's own. */
    void shutDown() throws InterruptedException;

    /** Leaves the daemon and its guests running. */
    @Override
    void close();
}

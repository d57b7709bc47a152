package dev.drover.agent.vm;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** All that Drover asks of libvirt. Each call has a deadline, and one that throws leaves its outcome unknown. */
interface Hypervisor extends AutoCloseable {

    enum State {
        MISSING,
        STARTING,
        /** QEMU is alive, and nobody has paused its guest. */
        RUNNING,
        PAUSED,
        POWERED_OFF,
        DESTROYED,
        CRASHED,
        /** Defined and not running, with no word of why: it never ran, or ran before the daemon last started. */
        OFF
    }

    /** Hints to read a state again. They come on libvirt's thread, which must not wait. */
    interface Listener {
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

    State state(String domain) throws IOException, InterruptedException;

    /** Defines and boots the domain. If this is interrupted or times out, it is STARTING until the outcome is known. */
    void start(String domain, String xml) throws IOException, InterruptedException;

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

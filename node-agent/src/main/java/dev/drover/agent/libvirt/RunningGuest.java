package dev.drover.agent.libvirt;

import java.io.IOException;
import java.nio.channels.ByteChannel;
import java.util.Set;

/** What can be done to one guest while it runs. A device is known by its target, such as {@code vdb}, or by its MAC. */
public interface RunningGuest {
    Set<String> devices() throws IOException, InterruptedException;

    void attach(String xml) throws IOException, InterruptedException;

    /** Asks the guest to let go of it. It may still have it afterwards. */
    void detach(String xml) throws IOException, InterruptedException;

    /** Even if the guest has locked the tray. */
    void changeCd(String xml) throws IOException, InterruptedException;

    void grow(String target, long bytes) throws IOException, InterruptedException;

    /** Returns whether the guest's agent did it. */
    boolean setFrozen(boolean frozen) throws IOException, InterruptedException;

    /** A VNC connection. */
    ByteChannel screen() throws IOException, InterruptedException;
}

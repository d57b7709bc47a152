package dev.drover.agent.vm;

import java.io.IOException;

/** A libvirt daemon that the agent connects to. */
interface Daemon {

    /** The {@code --libvirt} setting that names it. */
    String setting();

    /** Starts it if that is Drover's to do, and returns its URI. */
    String reach() throws IOException, InterruptedException;

    /** Called before each use, to put back whatever a running daemon needs of the agent. */
    default void mend() throws IOException {}

    /** What an operator can do when it does not answer. */
    String remedy();

    /** Drops what the daemon keeps of a domain that is gone. */
    default void forget(String domain) throws IOException {}

    /** Stops it if that is Drover's to do. */
    default void stop() throws IOException, InterruptedException {}

    /** One that someone else starts and stops. */
    record External(String setting) implements Daemon {
        @Override
        public String reach() {
            return setting;
        }

        @Override
        public String remedy() {
            return "Check that it runs and lets this user in, or start the agent with --libvirt private.";
        }
    }
}

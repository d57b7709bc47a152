package dev.drover.cli.local;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import java.io.IOException;
import java.time.Duration;

/**
 * Keeps a cluster up until a signal comes, and then takes it down. A file lock belongs to the whole process, so this
 * object's monitor keeps the signal's hook from asking for the directory's turn while the main thread has it.
 */
final class Foreground {
    private static final Duration WATCH_INTERVAL = Duration.ofSeconds(1);

    private final Invocation call;
    private final DataDir dir;

    private Foreground(Invocation call) {
        this.call = call;
        this.dir = DataDir.of(call);
    }

    static Foreground stoppingOnSignal(Invocation call) {
        Foreground foreground = new Foreground(call);
        Runtime.getRuntime().addShutdownHook(new Thread(foreground::stop));
        return foreground;
    }

    synchronized Running start(Document given) throws IOException {
        return LocalCluster.up(dir, given, call.terminal());
    }

    /** Returns only when someone else has taken the cluster down. */
    void stay() throws IOException {
        call.terminal().note("Press Ctrl-C to stop the cluster.");
        do {
            Client.pause(WATCH_INTERVAL);
        } while (keepUp());
    }

    private synchronized boolean keepUp() throws IOException {
        return LocalCluster.keepUp(dir, call.terminal());
    }

    private synchronized void stop() {
        Runtime.getRuntime().halt(LocalCluster.down(dir, call.terminal()) ? 0 : Failure.FAILED);
    }
}

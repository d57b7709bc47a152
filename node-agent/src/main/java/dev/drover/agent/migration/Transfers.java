package dev.drover.agent.migration;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.work.Threads;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Sends guests' memory and disks from this host, a few at a time, and gives up on one that stalls or takes too long. */
public final class Transfers {
    private static final int AT_ONCE = 2;

    /** More than two idle daemons say to each other, and far less than the slowest migration sends. */
    private static final long SIGN_OF_LIFE_BYTES = 4096;

    /** Has the source's libvirtd migrate the guest to the daemon at this URI. */
    public interface Mover {
        void move(String uri, TargetDescription welcome) throws IOException, InterruptedException;
    }

    private final Semaphore turns = new Semaphore(AT_ONCE, true);
    private final Duration stall;

    /** @param stall how long a transfer may send nothing */
    public Transfers(Duration stall) {
        this.stall = stall;
    }

    /**
     * Waits for a turn, and then for the move. However it ends, the tunnel is cut by then; but after a failure libvirt may
     * still be at work, and the guest may yet turn out to have left.
     *
     * @param socket for the source's libvirtd to call, in a directory that others cannot enter
     * @param deadline counts from when the turn comes
     */
    public void send(MigrationClient client, Path socket, @Nullable OutgoingDisks disks, Duration deadline, Mover mover)
            throws IOException, InterruptedException {
        try {
            inTurn(client, deadline, () -> {
                TargetDescription welcome = client.enter();
                if (disks != null) {
                    client.send(disks.files());
                    Optional<Path> directory = disks.sockets().directoryFor(welcome);
                    if (directory.isPresent()) {
                        client.relayQemu(directory.get(), welcome);
                    }
                }
                Files.deleteIfExists(socket);
                client.tunnel(socket);
                mover.move(uri(welcome, socket), welcome);
                return true;
            });
        } finally {
            Files.deleteIfExists(socket);
        }
    }

    /** Of a stopped VM. */
    public void send(MigrationClient client, Map<String, Path> files, Duration deadline)
            throws IOException, InterruptedException {
        inTurn(client, deadline, () -> {
            client.send(files);
            return true;
        });
    }

    private void inTurn(MigrationClient client, Duration deadline, Callable<Boolean> work)
            throws IOException, InterruptedException {
        turns.acquire();
        FutureTask<Boolean> move = new FutureTask<>(work);
        try {
            Threads.start("migration", move);
            await(move, client, deadline);
        } finally {
            client.cutTunnel();
            move.cancel(true);
            turns.release();
        }
    }

    private void await(Future<?> move, MigrationClient client, Duration deadline)
            throws IOException, InterruptedException {
        long end = System.nanoTime() + deadline.toNanos();
        while (true) {
            long before = client.bytesSent();
            try {
                move.get(Math.min(stall.toNanos(), end - System.nanoTime()), TimeUnit.NANOSECONDS);
                return;
            } catch (ExecutionException e) {
                Throwable cause = requireNonNullElse(e.getCause(), e);
                throw new IOException(requireNonNullElse(cause.getMessage(), cause.toString()), cause);
            } catch (TimeoutException e) {
                if (System.nanoTime() - end >= 0) {
                    throw new IOException(
                            "it did not finish in " + deadline.toSeconds() + " s, having sent "
                                    + (client.bytesSent() >> 20) + " MiB; try again when the guest is less busy",
                            e);
                }
                if (client.bytesSent() - before < SIGN_OF_LIFE_BYTES) {
                    throw new IOException("nothing moved for " + stall.toSeconds() + " s", e);
                }
            }
        }
    }

    private static String uri(TargetDescription welcome, Path socket) {
        String path = URLEncoder.encode(socket.toString(), UTF_8).replace("+", "%20");
        return "qemu+unix:///" + (welcome.session() ? "session" : "system") + "?socket=" + path;
    }
}

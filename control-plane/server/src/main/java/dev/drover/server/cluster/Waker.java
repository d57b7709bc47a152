package dev.drover.server.cluster;

import dev.drover.protocol.PowerSaving;
import java.io.File;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Wakes sleeping hosts, off the actors' threads. */
public final class Waker {
    private static final Logger LOG = LoggerFactory.getLogger(Waker.class);
    private static final long COMMAND_SECONDS = 60;
    private static final int AT_ONCE = 16;

    private final @Nullable String command;
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            AT_ONCE, AT_ONCE, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> new Thread(task, "waker"));

    /** One try at a time for each host, which also bounds the queue. */
    private final Set<String> underWay = ConcurrentHashMap.newKeySet();

    /** The shell command is for hosts that have no card to wake. */
    public Waker(@Nullable String command) {
        this.command = command;
        threads.allowCoreThreadTimeOut(true);
    }

    public boolean canWake(PowerSaving host) {
        return host.wakeOnLan() != null || command != null;
    }

    void knock(String host, PowerSaving.@Nullable WakeOnLan card) {
        if (underWay.add(host)) {
            threads.execute(() -> {
                try {
                    if (card != null) {
                        send(card);
                    } else {
                        run(host);
                    }
                } catch (IOException e) {
                    LOG.warn("Could not wake host {}: {}", host, e.getMessage());
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                } finally {
                    underWay.remove(host);
                }
            });
        }
    }

    private static void send(PowerSaving.WakeOnLan card) throws IOException {
        try (DatagramSocket socket = new DatagramSocket()) {
            socket.setBroadcast(true);
            byte[] packet = card.packet();
            socket.send(new DatagramPacket(packet, packet.length, new InetSocketAddress(card.address(), card.port())));
        }
    }

    private void run(String host) throws IOException, InterruptedException {
        if (command == null) {
            throw new IOException("this server has no --wake-command");
        }
        ProcessBuilder shell =
                new ProcessBuilder("/bin/sh", "-c", command).inheritIO().redirectInput(new File("/dev/null"));
        shell.environment().keySet().removeIf(name -> name.startsWith("DROVER_"));
        shell.environment().put("DROVER_HOST", host);
        Process process = shell.start();
        if (!process.waitFor(COMMAND_SECONDS, TimeUnit.SECONDS)) {
            List<ProcessHandle> started = process.descendants().toList();
            process.destroyForcibly();
            started.forEach(ProcessHandle::destroyForcibly);
            throw new IOException("--wake-command did not finish in " + COMMAND_SECONDS + " s");
        }
        if (process.exitValue() != 0) {
            throw new IOException("--wake-command exited with status " + process.exitValue());
        }
    }
}

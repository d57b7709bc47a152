package dev.drover.server.agentlink;

import dev.drover.protocol.PowerSaving;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Wakes sleeping hosts, off the actors' threads. */
public final class Waker {
    private static final Logger LOG = LoggerFactory.getLogger(Waker.class);

    private final @Nullable String command;
    private final HostTasks tasks = new HostTasks("waker");

    /** The shell command is for hosts that have no card to wake. */
    public Waker(@Nullable String command) {
        this.command = command;
    }

    public boolean canWake(PowerSaving host) {
        return host.wakeOnLan() != null || command != null;
    }

    void wake(String host, PowerSaving.@Nullable WakeOnLan card) {
        tasks.start(
                host,
                () -> {
                    if (card != null) {
                        send(card);
                    } else if (command != null) {
                        new SiteCommand("--wake-command", command).run(host);
                    } else {
                        throw new IOException("this server has no --wake-command");
                    }
                },
                failure -> LOG.warn("Could not wake host {}: {}", host, failure));
    }

    private static void send(PowerSaving.WakeOnLan card) throws IOException {
        try (DatagramSocket socket = new DatagramSocket()) {
            socket.setBroadcast(true);
            byte[] packet = card.packet();
            socket.send(new DatagramPacket(packet, packet.length, new InetSocketAddress(card.address(), card.port())));
        }
    }
}

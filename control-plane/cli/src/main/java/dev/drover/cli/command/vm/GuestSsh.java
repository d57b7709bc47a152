package dev.drover.cli.command.vm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.WebSocketChannel;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reaches a guest's SSH port: behind NAT by way of its host, and otherwise at its address. */
record GuestSsh(Invocation call, Document vm) {
    private static final int PORT = 22;
    private static final int CONNECT_MILLIS = 3000;
    private static final Duration BETWEEN_TRIES = Duration.ofSeconds(1);

    /** Once it runs, and its SSH server answers. */
    static GuestSsh await(Invocation call, String idOrName, Instant deadline) {
        for (String id = idOrName; ; Client.pause(BETWEEN_TRIES)) {
            Document vm = Workloads.VMS.await(
                    call,
                    id,
                    List.of("running", "suspended", "migrating", "stopped", "failed", "held", "deleted"),
                    deadline);
            id = vm.text("id");
            if (!vm.text("state").matches("running|migrating")) {
                throw Failure.failed(Workloads.VMS.describe(vm) + ". Only a guest that runs can be reached.");
            }
            GuestSsh guest = new GuestSsh(call, vm);
            String obstacle = guest.obstacle();
            if (obstacle == null) {
                return guest;
            } else if (Instant.now().isAfter(deadline)) {
                throw Failure.failed("Timed out. VM " + id + " runs, but SSH does not answer: " + obstacle
                        + " See 'drover vm console-log " + id + "'.");
            }
            call.terminal().progress("Waiting for SSH on VM " + id);
        }
    }

    /** Absent once the server has greeted. */
    private @Nullable String obstacle() {
        Document card = card();
        try (Closeable line = isBehindNat() ? tunnel() : new Socket(Proxy.NO_PROXY)) {
            if (line instanceof Socket socket) {
                socket.setSoTimeout(CONNECT_MILLIS);
                socket.connect(new InetSocketAddress(InetAddress.getByName(card.text("ip")), PORT), CONNECT_MILLIS);
            }
            InputStream in = line instanceof Socket socket
                    ? socket.getInputStream()
                    : Channels.newInputStream((WebSocketChannel) line);
            return new String(in.readNBytes(4), UTF_8).equals("SSH-") ? null : "something else is on its port.";
        } catch (IOException e) {
            return Failure.describe(e) + ".";
        } catch (Failure e) {
            if (!String.valueOf(e.code()).matches("wrong-state|host-unreachable")) {
                throw e;
            }
            return e.getMessage();
        }
    }

    /** The alias keeps its key apart from those of earlier VMs at the same address. */
    int login(@Nullable String user, List<String> command) throws IOException {
        List<String> line = new ArrayList<>(List.of(
                "ssh",
                "-o",
                "HostKeyAlias=drover-vm-" + vm.text("id") + "-"
                        + requireNonNull(vm.time("createdAt")).getEpochSecond()));
        if (isBehindNat()) {
            String drover = Text.quoted(System.getProperty("drover.home") + "/bin/drover")
                    .replace("%", "%%");
            // Its host vouches for who answers, so the first key can be trusted.
            line.addAll(List.of(
                    "-o",
                    "ProxyCommand=" + drover + " vm ssh --stdio " + vm.text("id"),
                    "-o",
                    "StrictHostKeyChecking=accept-new"));
        }
        if (user != null) {
            line.addAll(List.of("-l", user));
        }
        line.add(card().text("ip"));
        line.addAll(command);
        try {
            return new ProcessBuilder(line).inheritIO().start().onExit().join().exitValue();
        } catch (IOException e) {
            throw Failure.failed(
                    "ssh cannot be run (" + Failure.describe(e) + "). Install the package openssh-client.");
        }
    }

    /** For ssh's ProxyCommand. */
    int carry() throws IOException {
        WebSocketChannel guest = tunnel();
        Thread sending = new Thread(() -> {
            try {
                System.in.transferTo(Channels.newOutputStream(guest));
                guest.finish();
            } catch (IOException e) {
                guest.close();
            }
        });
        sending.setDaemon(true);
        sending.start();
        try (guest) {
            ByteBuffer bytes = ByteBuffer.allocate(1 << 16);
            for (int count; (count = guest.read(bytes.clear())) >= 0; ) {
                call.terminal().write(bytes.array(), count);
            }
        }
        return 0;
    }

    private WebSocketChannel tunnel() {
        return call.client().socket(Request.get("vms", vm.text("id"), "ssh"));
    }

    private boolean isBehindNat() {
        return card().is("nat");
    }

    private Document card() {
        return vm.list("nics", Document.class).stream()
                .filter(nic -> nic.has("ip"))
                .min(Comparator.comparing(nic -> !nic.is("nat")))
                .orElseThrow(() -> Failure.failed("VM " + vm.text("id")
                        + " has no address that Drover knows. Give it one with 'drover vm nic attach'."));
    }
}

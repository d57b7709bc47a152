package dev.drover.agent.vm;

import dev.drover.agent.disk.BackupFiles;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.WebSocketChannel;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.GuestStream;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.api.vm.NicView;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Connects a user, by way of a server, to a guest's screen, its SSH port or its backup. Each stream has threads of its own. */
final class GuestStreams {
    private static final Logger LOG = LoggerFactory.getLogger(GuestStreams.class);
    private static final int MOST_EACH = 16;
    private static final int SSH_PORT = 22;
    private static final int CONNECT_MILLIS = 3000;
    private static final int SECONDS_FOR_A_PICTURE = 15;

    private final VmServices host;
    private final Map<String, Integer> openByVm = new ConcurrentHashMap<>();

    GuestStreams(VmServices host) {
        this.host = host;
    }

    /** Completes once it has begun. */
    CompletableFuture<Void> open(ToAgent.OpenStream request) {
        String id = request.attempt().workload().id();
        CompletableFuture<Void> begun = new CompletableFuture<>();
        Threads.start("guest-stream", () -> {
            try {
                if (openByVm.merge(id, 1, Integer::sum) > MOST_EACH) {
                    throw new IOException(
                            "It already has " + MOST_EACH + " screens, logins and downloads open. Close some.");
                }
                carry(id, request, begun);
            } catch (IOException | InterruptedException | RuntimeException e) {
                begun.completeExceptionally(new IOException(Failures.describe(e)));
                LOG.debug("A stream of VM {} ended: {}", id, e.toString());
            } finally {
                openByVm.computeIfPresent(id, (same, count) -> count == 1 ? null : count - 1);
            }
        });
        return begun;
    }

    private void carry(String id, ToAgent.OpenStream request, CompletableFuture<Void> begun)
            throws IOException, InterruptedException {
        GuestStream.Kind kind = request.stream().kind();
        if (kind == GuestStream.Kind.BACKUP) {
            BackupFiles backup = new BackupFiles(
                    host.disks(), id, request.vm(), request.stream().operation());
            backup.requireWhole();
            send(request, begun, backup::writeTo);
            backup.remove();
            return;
        }
        try (ByteChannel guest = kind == GuestStream.Kind.SSH
                ? ssh(request.vm())
                : host.hypervisor().guest(host.domains().name(id)).screen()) {
            if (kind == GuestStream.Kind.SCREENSHOT) {
                byte[] png = picture(guest);
                send(request, begun, out -> out.write(png));
            } else {
                WebSocketChannel user = host.cluster().stream(request.ticket());
                begun.complete(null);
                user.relay(guest);
            }
        }
    }

    private interface Content {
        void writeTo(OutputStream out) throws IOException;
    }

    /** Returns once the server has passed all of it on. */
    private void send(ToAgent.OpenStream request, CompletableFuture<Void> begun, Content content) throws IOException {
        try (WebSocketChannel user = host.cluster().stream(request.ticket())) {
            begun.complete(null);
            content.writeTo(Channels.newOutputStream(user));
            user.finish();
            user.awaitClose();
        }
    }

    private static byte[] picture(ByteChannel screen) throws IOException, InterruptedException {
        FutureTask<byte[]> picture = new FutureTask<>(() -> Screenshot.png(screen));
        Threads.start("screenshot", picture);
        try {
            return picture.get(SECONDS_FOR_A_PICTURE, TimeUnit.SECONDS);
        } catch (ExecutionException | TimeoutException e) {
            throw new IOException("its screen gave no picture: " + Failures.describe(e), e);
        }
    }

    /** Only an address that Drover has leased, on a bridge that Drover has made, is known to be this guest's. */
    private static ByteChannel ssh(Blueprint vm) throws IOException {
        NicView nic = vm.nics().stream()
                .filter(card -> card.nat() != null)
                .findFirst()
                .orElseThrow(() -> new IOException("It is on no NAT network. Connect to its address."));
        SocketChannel channel = SocketChannel.open();
        try {
            // From the bridge's own address, which is gone if the guest is.
            channel.bind(new InetSocketAddress(InetAddress.getByName(nic.gateway()), 0));
            channel.socket().connect(new InetSocketAddress(InetAddress.getByName(nic.ip()), SSH_PORT), CONNECT_MILLIS);
            return channel;
        } catch (IOException e) {
            channel.close();
            throw new IOException(
                    "Nothing answers at " + nic.ip() + ":" + SSH_PORT + " (" + Failures.describe(e) + ").", e);
        }
    }
}

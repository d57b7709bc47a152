package dev.drover.cli.command.vm;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.WebSocketChannel;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

/**
 * {@code vm vnc}: a port on loopback that leads to a guest's screen. Other users can reach loopback too, so it asks each viewer for
 * a password, in VNC's own way. RFC 6143 has the protocol.
 */
final class VncPort {
    private static final byte[] VERSION = "RFB 003.008\n".getBytes(StandardCharsets.US_ASCII);
    private static final int BY_PASSWORD = 2;
    private static final int HANDSHAKE_MILLIS = 120_000;
    private static final int MOST_VIEWERS = 8;
    private static final Duration AFTER_A_WRONG_PASSWORD = Duration.ofSeconds(1);
    private static final String LETTERS = "abcdefghijkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789";
    private static final SecureRandom RANDOM = new SecureRandom();

    private final Invocation call;
    private final String id;
    private final String password = RANDOM.ints(8, 0, LETTERS.length())
            .mapToObj(index -> LETTERS.substring(index, index + 1))
            .collect(Collectors.joining());

    VncPort(Invocation call) {
        this.call = call;
        id = call.client().send(Request.get("vms", call.operand(0))).text("id");
    }

    /** Until it is interrupted. Each connection goes to wherever the guest is then. */
    int serve(int port) throws IOException {
        screen().close();
        Semaphore viewers = new Semaphore(MOST_VIEWERS);
        try (ServerSocketChannel listener = ServerSocketChannel.open()) {
            try {
                listener.bind(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port));
            } catch (IOException e) {
                throw Failure.failed(
                        "Port " + port + " cannot be had (" + e.getMessage() + "). Give another, or no --port.");
            }
            Document place = Document.empty()
                    .with("address", "127.0.0.1")
                    .with("port", listener.socket().getLocalPort())
                    .with("password", password);
            call.print(place, unused -> "vnc://127.0.0.1:" + place.text("port") + " password " + password + "\n");
            call.terminal().note("Point a VNC viewer there. Ctrl-C closes the port.");
            while (true) {
                viewers.acquireUninterruptibly();
                SocketChannel viewer = listener.accept();
                new Thread(() -> {
                            try (viewer) {
                                show(viewer);
                            } catch (IOException | GeneralSecurityException | Failure e) {
                                call.terminal().note("A viewer's connection ended: " + e.getMessage());
                            } finally {
                                viewers.release();
                            }
                        })
                        .start();
            }
        }
    }

    private void show(SocketChannel viewer) throws IOException, GeneralSecurityException {
        viewer.socket().setTcpNoDelay(true);
        viewer.socket().setSoTimeout(HANDSHAKE_MILLIS);
        DataInputStream in = new DataInputStream(viewer.socket().getInputStream());
        DataOutputStream out = new DataOutputStream(viewer.socket().getOutputStream());
        out.write(VERSION);
        String version = new String(in.readNBytes(VERSION.length), StandardCharsets.US_ASCII);
        if (version.matches("RFB 003\\.00[78]\n")) {
            out.write(new byte[] {1, BY_PASSWORD});
            in.readByte();
        } else {
            out.writeInt(BY_PASSWORD);
        }
        byte[] challenge = new byte[16];
        RANDOM.nextBytes(challenge);
        out.write(challenge);
        if (!MessageDigest.isEqual(in.readNBytes(challenge.length), answer(challenge))) {
            Client.pause(AFTER_A_WRONG_PASSWORD);
            out.writeInt(1);
            out.writeInt(0);
            throw new IOException("its password was wrong");
        }
        try (WebSocketChannel screen = screen()) {
            // The guest's end asks for no password, since the server has checked who this is.
            DataInputStream guest = new DataInputStream(Channels.newInputStream(screen));
            guest.readNBytes(VERSION.length);
            screen.write(ByteBuffer.wrap(VERSION));
            guest.readNBytes(guest.readUnsignedByte());
            screen.write(ByteBuffer.wrap(new byte[] {1}));
            out.writeInt(guest.readInt());
            screen.relay(viewer);
        }
    }

    /** DES is what viewers know. Its key is the password, with the bits of each letter reversed. */
    @SuppressWarnings("InsecureCryptoUsage")
    private byte[] answer(byte[] challenge) throws GeneralSecurityException {
        byte[] key = new byte[8];
        for (int index = 0; index < key.length; index++) {
            key[index] = (byte) (Integer.reverse(password.charAt(index)) >>> 24);
        }
        Cipher des = Cipher.getInstance("DES/ECB/NoPadding");
        des.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(key, "DES"));
        return des.doFinal(challenge);
    }

    private WebSocketChannel screen() {
        call.client().send(Request.get("vms", id));
        return call.client().socket(Request.get("vms", id, "vnc"));
    }
}

package dev.drover.agent.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.protocol.Json;
import dev.drover.protocol.agent.ToServer;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Deque;
import java.util.List;

/** Just enough of a WebSocket server, on loopback, for a test to play the control plane by hand. */
final class FakeServer implements AutoCloseable {
    private static final int PATIENCE_MILLIS = 20_000;

    private final ServerSocket listener = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
    private final List<Socket> sockets = new ArrayList<>();
    private final Deque<String> lines = new ArrayDeque<>();
    private DataInputStream in;
    private DataOutputStream out;

    FakeServer() throws IOException {
        listener.setSoTimeout(PATIENCE_MILLIS);
    }

    URI url() {
        return URI.create("http://127.0.0.1:" + listener.getLocalPort() + "/");
    }

    /** Takes the next connection, leaving the last one open, and returns the request's head. */
    String request() throws IOException {
        Socket socket = listener.accept();
        sockets.add(socket);
        socket.setSoTimeout(PATIENCE_MILLIS);
        in = new DataInputStream(socket.getInputStream());
        out = new DataOutputStream(socket.getOutputStream());
        lines.clear();
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n") < 0) {
            head.append((char) in.readUnsignedByte());
        }
        return head.toString();
    }

    void respond(String response) throws IOException {
        out.write(response.getBytes(UTF_8));
    }

    String accept() throws Exception {
        String head = request();
        String key = head.replaceFirst("(?is).*Sec-WebSocket-Key: (\\S+).*", "$1");
        byte[] proof = MessageDigest.getInstance("SHA-1")
                .digest((key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").getBytes(UTF_8));
        respond("HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: "
                + Base64.getEncoder().encodeToString(proof) + "\r\n\r\n");
        return head;
    }

    /** A message, or the text of one. */
    void send(Object message) throws IOException {
        byte[] text = (message instanceof String raw ? raw : Json.write(message)).getBytes(UTF_8);
        out.write(0x81);
        if (text.length < 126) {
            out.write(text.length);
        } else {
            out.write(126);
            out.writeShort(text.length);
        }
        out.write(text);
    }

    /** Passes over messages of other types. */
    <T extends ToServer> T receive(Class<T> type) throws IOException {
        while (true) {
            ToServer message = Json.MAPPER.readValue(line(), ToServer.class);
            if (type.isInstance(message)) {
                return type.cast(message);
            }
        }
    }

    private String line() throws IOException {
        if (lines.isEmpty()) {
            lines.addAll(text().lines().toList());
        }
        return lines.remove();
    }

    private String text() throws IOException {
        StringBuilder text = new StringBuilder();
        for (boolean last = false; !last; ) {
            last = (in.readUnsignedByte() & 0x80) != 0;
            int size = in.readUnsignedByte() & 0x7f;
            int length = size == 127 ? (int) in.readLong() : size == 126 ? in.readUnsignedShort() : size;
            byte[] mask = in.readNBytes(4);
            byte[] payload = in.readNBytes(length);
            for (int i = 0; i < length; i++) {
                payload[i] ^= mask[i % 4];
            }
            text.append(new String(payload, UTF_8));
        }
        return text.toString();
    }

    @Override
    public void close() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
        listener.close();
    }
}

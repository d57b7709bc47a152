package dev.drover.it.scale;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.UUID;

/** One thread's connection to the API, which is kept open. */
final class Client implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private final Endpoints servers;
    private final String token;
    private ByteBuffer received = ByteBuffer.allocate(1 << 14);
    private Socket socket = new Socket();

    Client(Endpoints servers, String token) {
        this.servers = servers;
        this.token = token;
    }

    static byte[] request(String method, String path, String token, String headers, String body) {
        return (method + " " + path + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + token + "\r\n"
                        + headers
                        + (body.isEmpty()
                                ? ""
                                : "Content-Type: application/json\r\nContent-Length: " + body.getBytes(UTF_8).length
                                        + "\r\n")
                        + "\r\n" + body)
                .getBytes(UTF_8);
    }

    /** With a key of its own, as the CLI sends. */
    static byte[] post(String path, String token, String body) {
        return request("POST", path, token, "Idempotency-Key: " + UUID.randomUUID() + "\r\n", body);
    }

    Answer get(String path) {
        return insist(request("GET", path, token, "", ""));
    }

    Answer post(String path, String body) {
        return insist(post(path, token, body));
    }

    Answer put(String path, String body) {
        return insist(request("PUT", path, token, "", body));
    }

    Answer delete(String path) {
        return insist(request("DELETE", path, token, "", ""));
    }

    /** Tries again while the server is busy or away. */
    private Answer insist(byte[] request) {
        String fault = "";
        for (long began = System.nanoTime(); System.nanoTime() - began < PATIENCE.toNanos(); ) {
            try {
                Answer answer = exchange(request);
                fault = answer.status() + " " + answer.body();
                if (answer.status() < 300) {
                    return answer;
                } else if (!answer.isBusy()) {
                    break;
                }
                Waits.sleep(Duration.ofSeconds(1));
            } catch (IOException e) {
                fault = e.toString();
                close();
                Waits.sleep(Duration.ofMillis(20));
            }
        }
        throw new IllegalStateException(
                new String(request, UTF_8).lines().findFirst().orElseThrow() + " failed: " + fault);
    }

    private Answer exchange(byte[] request) throws IOException {
        if (!socket.isConnected()) {
            socket = servers.tls() == null
                    ? socket
                    : servers.tls().getSocketFactory().createSocket();
            socket.setTcpNoDelay(true);
            socket.setSoTimeout((int) PATIENCE.toMillis());
            socket.connect(servers.next(), (int) PATIENCE.toMillis());
        }
        socket.getOutputStream().write(request);
        for (int filled = 0; ; ) {
            if (filled == received.capacity()) {
                received = ByteBuffer.wrap(Arrays.copyOf(received.array(), 2 * filled));
            }
            int count = socket.getInputStream().read(received.array(), filled, received.capacity() - filled);
            if (count < 0) {
                throw new IOException("the server hung up");
            }
            filled += count;
            Answer answer = Answer.next(received.clear().limit(filled));
            if (answer != null) {
                return answer;
            }
        }
    }

    @Override
    public void close() {
        try {
            socket.close();
            socket = new Socket();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

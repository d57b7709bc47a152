package dev.drover.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;

/** Gives scripted answers in turn on loopback, and notes what it was asked. */
final class FakeServer implements AutoCloseable {
    final List<Asked> asked = new CopyOnWriteArrayList<>();

    private final Queue<HttpHandler> answers = new ConcurrentLinkedQueue<>();
    private final HttpServer server;

    record Asked(String line, String authorization, String key, ByteBuffer body) {}

    FakeServer() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            asked.add(new Asked(
                    exchange.getRequestMethod() + " " + exchange.getRequestURI(),
                    exchange.getRequestHeaders().getFirst("Authorization"),
                    exchange.getRequestHeaders().getFirst("Idempotency-Key"),
                    ByteBuffer.wrap(exchange.getRequestBody().readAllBytes())));
            answers.remove().handle(exchange);
        });
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    List<String> lines() {
        return asked.stream().map(Asked::line).toList();
    }

    /** Single quotes stand for double ones. */
    FakeServer answers(int status, String json, String... header) {
        answers.add(exchange -> {
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            if (header.length > 0) {
                exchange.getResponseHeaders().add(header[0], header[1]);
            }
            begin(exchange, status, json);
            exchange.close();
        });
        return this;
    }

    FakeServer hangsUp() {
        answers.add(exchange -> {
            throw new IOException("hanging up");
        });
        return this;
    }

    FakeServer breaksOffAfter(String text) {
        answers.add(exchange -> {
            begin(exchange, 200, text);
            throw new IOException("breaking off");
        });
        return this;
    }

    private static void begin(HttpExchange exchange, int status, String text) throws IOException {
        exchange.sendResponseHeaders(status, 0);
        exchange.getResponseBody().write(text.replace('\'', '"').getBytes(UTF_8));
        exchange.getResponseBody().flush();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}

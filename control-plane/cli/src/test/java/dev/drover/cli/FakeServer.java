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
import java.util.function.Function;

/** Gives scripted answers in turn on loopback, and notes what it was asked. */
final class FakeServer implements AutoCloseable {
    final List<Asked> asked = new CopyOnWriteArrayList<>();

    private final Queue<HttpHandler> answers = new ConcurrentLinkedQueue<>();
    private final HttpServer server;
    private volatile Function<Asked, Answer> routes = unexpected -> {
        throw new IllegalStateException(unexpected.line());
    };

    record Asked(String line, String authorization, String key, ByteBuffer body) {
        String text() {
            return UTF_8.decode(body.duplicate()).toString().replace('"', '\'');
        }
    }

    FakeServer() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            Asked request = new Asked(
                    exchange.getRequestMethod() + " " + exchange.getRequestURI(),
                    exchange.getRequestHeaders().getFirst("Authorization"),
                    exchange.getRequestHeaders().getFirst("Idempotency-Key"),
                    ByteBuffer.wrap(exchange.getRequestBody().readAllBytes()));
            asked.add(request);
            if (!answers.isEmpty()) {
                answers.remove().handle(exchange);
                return;
            }
            Answer answer = routes.apply(request);
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            exchange.getResponseHeaders().add("Drover-Offset", Long.toString(answer.offset()));
            begin(exchange, answer.status(), answer.text());
            exchange.close();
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

    /** For requests that come at the same time: answers by what is asked, once the script has run out. */
    FakeServer routes(Function<Asked, Answer> given) {
        routes = given;
        return this;
    }

    record Answer(int status, String text, long offset) {
        static Answer ok(String text) {
            return new Answer(200, text, -1);
        }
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

package dev.drover.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.cli.terminal.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One call to the API. Every call is safe to repeat: a create by its key, and the others by their nature.
 *
 * @param timeout how long the server may be silent
 * @param patience for how long to try again while the server is overloaded or restarting
 */
public record Request(
        String method,
        String target,
        @Nullable Body body,
        @Nullable Key key,
        Duration timeout,
        Duration patience) {
    private static final Duration USUAL = Duration.ofSeconds(30);
    private static final Duration RESTART = Duration.ofMinutes(2);

    /** What a request carries. It is written again for each try. */
    public interface Body {
        String type();

        long length();

        void writeTo(OutputStream out) throws IOException;
    }

    /**
     * A command's idempotency key, and which of that command's creates this is, from 0.
     *
     * @param fingerprint what the server compares in place of the body, if that differs from one try to the next
     */
    public record Key(String command, int index, @Nullable String fingerprint) {
        public Key(String command, int index) {
            this(command, index, null);
        }

        String header() {
            return index == 0 ? command : command + "/" + index;
        }
    }

    private record JsonBody(String json) implements Body {
        @Override
        public String type() {
            return "application/json";
        }

        @Override
        public long length() {
            return json.getBytes(UTF_8).length;
        }

        @Override
        public void writeTo(OutputStream out) throws IOException {
            out.write(json.getBytes(UTF_8));
        }
    }

    public static Request get(String... segments) {
        return of("GET", segments);
    }

    public static Request post(String... segments) {
        return of("POST", segments);
    }

    public static Request put(String... segments) {
        return of("PUT", segments);
    }

    public static Request delete(String... segments) {
        return of("DELETE", segments);
    }

    private static Request of(String method, String... segments) {
        StringBuilder target = new StringBuilder("/v1");
        for (String segment : segments) {
            // A server reads these as steps in the path, and would answer for another route.
            if (segment.isEmpty() || segment.equals(".") || segment.equals("..")) {
                throw Failure.failed("Nothing is named '" + segment + "'. Give an id or a name.");
            }
            target.append('/').append(encoded(segment));
        }
        return new Request(method, target.toString(), null, null, USUAL, USUAL);
    }

    /** Adds a query parameter, unless it has no value. */
    public Request query(String name, @Nullable Object value) {
        if (value == null) {
            return this;
        }
        String longer = target + (target.contains("?") ? "&" : "?") + name + "=" + encoded(value.toString());
        return new Request(method, longer, body, key, timeout, patience);
    }

    public Request body(Document json) {
        return body(new JsonBody(JsonText.compact(json)));
    }

    public Request body(Body content) {
        return new Request(method, target, content, key, timeout, patience);
    }

    /** Makes a create safe to repeat, under the given key or a random one. */
    public Request once(@Nullable String given) {
        return once(new Key(given == null ? randomKey() : given, 0));
    }

    public Request once(Key newKey) {
        return new Request(method, target, body, newKey, timeout, patience);
    }

    /** For a call that the server holds open for up to {@code silence}, and that should outlast a restart. */
    public Request waiting(Duration silence) {
        return within(silence.plus(USUAL), RESTART);
    }

    public Request within(Duration newTimeout, Duration newPatience) {
        return new Request(method, target, body, key, newTimeout, newPatience);
    }

    private static String encoded(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    /** 32 hexadecimal digits. Reads the kernel's generator directly, since SecureRandom first loads every security provider. */
    public static String randomKey() {
        try (InputStream random = Files.newInputStream(Path.of("/dev/urandom"))) {
            return HexFormat.of().formatHex(random.readNBytes(16));
        } catch (IOException e) {
            return UUID.randomUUID().toString().replace("-", "");
        }
    }
}

package dev.drover.server.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.protocol.Secrets;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.pekko.http.javadsl.model.ContentType;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpHeader;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.jspecify.annotations.Nullable;

/** Serves the web console's files, at {@code /} and under {@code /console/}. They hold no data, and so need no token. */
final class ConsoleFiles {
    private static final String RESOURCES = "/dev/drover/server/console/";
    private static final Pattern PATH =
            Pattern.compile("/console/((?:[\\w-]{1,40}/){0,7}[\\w-]{1,40}\\.(?:m?js|css|svg))");
    private static final String POLICY = String.join(
            "; ",
            "default-src 'none'",
            "script-src 'self'",
            // The terminal makes style sheets, and the screen gets its pointer and parts of its picture as data.
            "style-src 'self'",
            "style-src-elem 'self' 'unsafe-inline'",
            "img-src 'self' data:",
            "connect-src 'self'",
            "base-uri 'none'",
            "form-action 'none'",
            "frame-ancestors 'none'",
            "require-trusted-types-for 'script'",
            "trusted-types 'none'");

    /** Only files that exist are kept. */
    private final Map<String, Content> contents = new ConcurrentHashMap<>();

    private record Content(ContentType type, String text, String tag) {}

    /** Empty if the request is not for one of them. */
    Optional<HttpResponse> answer(HttpRequest request) {
        String path = request.getUri().path();
        Matcher file = PATH.matcher(path);
        if (!request.method().value().equals("GET") || !(path.equals("/") || file.matches())) {
            return Optional.empty();
        }
        return Optional.ofNullable(
                        contents.computeIfAbsent(path.equals("/") ? "index.html" : file.group(1), ConsoleFiles::read))
                .map(content -> respond(request, content));
    }

    /** A browser asks each time whether its copy still holds, so that an upgrade never leaves it with a mixture. */
    private static HttpResponse respond(HttpRequest request, Content content) {
        HttpResponse response = HttpResponse.create()
                .addHeader(RawHeader.create("Content-Security-Policy", POLICY))
                .addHeader(RawHeader.create("Referrer-Policy", "no-referrer"))
                .addHeader(RawHeader.create("Cross-Origin-Opener-Policy", "same-origin"))
                .addHeader(RawHeader.create("Cache-Control", "no-cache"))
                .addHeader(RawHeader.create("ETag", content.tag()));
        return request.getHeader("If-None-Match")
                        .map(HttpHeader::value)
                        .filter(content.tag()::equals)
                        .isPresent()
                ? response.withStatus(304)
                : response.withEntity(content.type(), content.text().getBytes(UTF_8));
    }

    private static @Nullable Content read(String name) {
        try (InputStream in = ConsoleFiles.class.getResourceAsStream(RESOURCES + name)) {
            if (in == null) {
                return null;
            }
            String text = new String(in.readAllBytes(), UTF_8);
            return new Content(type(name), text, '"' + Secrets.hash(text) + '"');
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static ContentType type(String name) {
        return ContentTypes.parse(
                switch (name.substring(name.lastIndexOf('.') + 1)) {
                    case "js", "mjs" -> "text/javascript; charset=UTF-8";
                    case "css" -> "text/css; charset=UTF-8";
                    case "svg" -> "image/svg+xml";
                    default -> "text/html; charset=UTF-8";
                });
    }
}

package dev.drover.server.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.request.RequestReader;
import dev.drover.protocol.api.user.Role;
import dev.drover.server.auth.Caller;
import dev.drover.server.entity.Command;
import dev.drover.server.runtime.Signed;
import java.time.Instant;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.pekko.http.javadsl.model.AttributeKeys;
import org.apache.pekko.http.javadsl.model.HttpHeader;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.ws.WebSocketUpgrade;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * A request that has been matched and authenticated. Each reader of a parameter refuses a bad value by name.
 *
 * @param token empty for a route that needs none
 * @param json the body, for a route that takes JSON
 */
public record Call(
        Route route,
        HttpRequest request,
        Caller caller,
        String token,
        List<String> segments,
        Map<String, String> query,
        ByteString json) {
    private static final int DEFAULT_LIMIT = 500;
    private static final int HIGHEST_LIMIT = 10_000;

    public String path(String variable) {
        return segments.get(route.indexOf(variable));
    }

    public Command signed(Command command) {
        return new Signed(command, caller.name());
    }

    public Optional<String> header(String name) {
        return request.getHeader(name).map(HttpHeader::value);
    }

    /** Counts an answer of this size against the caller until it has gone out, or refuses the request. */
    public void holdAnswer(long bytes) {
        request.getAttribute(Connections.OF_REQUEST).ifPresent(connection -> connection.hold(caller.name(), bytes));
    }

    public WebSocketUpgrade upgrade() {
        return request.getAttribute(AttributeKeys.webSocketUpgrade)
                .orElseThrow(() -> Refusal.invalid("This route is a WebSocket.", "Ask to upgrade the connection.")
                        .exception());
    }

    public boolean cameWithoutTls() {
        return request.getAttribute(Listener.PLAIN).isPresent();
    }

    public <T> T body(Class<T> type) {
        return RequestReader.read(json.toArray(), type);
    }

    /** For a route whose body may be left out. */
    public <T> T bodyOr(T absent, Class<T> type) {
        return json.isEmpty() ? absent : body(type);
    }

    @Nullable
    public String text(Parameter parameter) {
        return query.get(parameter.wireName());
    }

    public long number(Parameter parameter, long fallback, long least, long most) {
        String text = text(parameter);
        return text == null ? fallback : number(parameter.wireName(), text, least, most);
    }

    public static long number(String name, String text, long least, long most) {
        if (!text.matches("\\d{1,18}") || Long.parseLong(text) < least || Long.parseLong(text) > most) {
            throw bad(
                    name,
                    text,
                    "Give a whole number from " + least + (most == Long.MAX_VALUE ? " up." : " to " + most + "."));
        }
        return Long.parseLong(text);
    }

    public boolean flag(Parameter parameter, boolean fallback) {
        String text = text(parameter);
        if (text != null && !text.equals("true") && !text.equals("false")) {
            throw bad(parameter.wireName(), text, "Give true or false.");
        }
        return text == null ? fallback : text.equals("true");
    }

    public LocalDate day(Parameter parameter, LocalDate fallback) {
        String text = text(parameter);
        try {
            return text == null ? fallback : LocalDate.parse(text.matches("\\d{4}-.*") ? text : "");
        } catch (DateTimeParseException e) {
            throw bad(parameter.wireName(), String.valueOf(text), "Give a day like 2030-01-31.");
        }
    }

    public @Nullable Instant time(Parameter parameter) {
        String text = text(parameter);
        try {
            return text == null ? null : Instant.parse(text.matches("[12]\\d{3}-.*") ? text : "");
        } catch (DateTimeParseException e) {
            throw bad(parameter.wireName(), String.valueOf(text), "Give a time like 2030-01-31T00:00:00Z.");
        }
    }

    /** Empty if none is named. */
    public List<String> states(Enum<?>... known) {
        String text = text(Parameter.STATE);
        List<String> names = Arrays.stream(known).map(Object::toString).toList();
        List<String> states = text == null
                ? List.of()
                : List.of(text.toLowerCase(Locale.ROOT).strip().split(" *, *", -1));
        for (String state : states) {
            if (!names.contains(state)) {
                throw bad("state", state, "The states are: " + String.join(", ", names) + ".");
            }
        }
        return states;
    }

    public int limit() {
        return (int) number(Parameter.LIMIT, DEFAULT_LIMIT, 1, HIGHEST_LIMIT);
    }

    /** Where the page before ended, which must match the pattern; empty for the first page. */
    public String after(String pattern) {
        String cursor = text(Parameter.CURSOR);
        if (cursor == null) {
            return "";
        }
        String key = cursor.matches("[0-9a-f]{2,1600}") && cursor.length() % 2 == 0
                ? new String(HexFormat.of().parseHex(cursor), UTF_8)
                : "";
        if (!key.matches(pattern)) {
            throw bad("cursor", cursor, "Give the 'next' of the page before.");
        }
        return key;
    }

    /** The same for a list that is in the order of a number: 0 for the first page. */
    public long afterNumber() {
        return Long.parseLong("0" + after("\\d{1,18}"));
    }

    /** Of a list in the order of names and then of owners. Both are empty for the first page. */
    public record NameAndOwner(String name, String owner) {
        @Override
        public String toString() {
            return name + "/" + owner;
        }
    }

    public NameAndOwner afterNameAndOwner() {
        String after = after("[^/\\p{C}]+/\\P{C}+");
        int slash = after.indexOf('/');
        return new NameAndOwner(after.substring(0, Math.max(0, slash)), after.substring(slash + 1));
    }

    /** Whose things a list is to hold, beside the shared ones. Absent for an operator, who sees all. */
    public @Nullable String listedUser() {
        return caller.isAtLeast(Role.OPERATOR) ? null : caller.name();
    }

    /** The user that the request names, if the caller may act for them, or else the caller. */
    public String owner(String what) {
        String owner = requireNonNullElse(text(Parameter.OWNER), caller.name());
        Privacy.requireOwner(caller, what, owner);
        return owner;
    }

    public static String cursor(String key) {
        return HexFormat.of().formatHex(key.getBytes(UTF_8));
    }

    private static RefusedException bad(String name, String text, String remedy) {
        return Refusal.invalid(name + " cannot be '" + Checks.shortened(text) + "'.", remedy)
                .exception();
    }
}

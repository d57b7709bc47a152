package dev.drover.it.faults;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Servers;
import java.io.UncheckedIOException;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Calls servers that may not answer, and notes each answer that is neither a success nor "try again". */
record Requests(Servers servers, Told told) {
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    /** Tries that server and then the next, under one key, and gives the id if either answered. */
    Optional<String> create(int server, String path, String key, Object spec, Span reliedOn) {
        return send(server, "POST", path, Api.write(spec), reliedOn, "Idempotency-Key", key)
                .or(() -> send(server + 1, "POST", path, Api.write(spec), reliedOn, "Idempotency-Key", key))
                .map(Evidence::id);
    }

    /** {@code reliedOn} is when the subject of the request was made, or null if it has none. */
    Optional<JsonNode> send(int server, String method, String path, String body, Span reliedOn, String... headers) {
        try {
            HttpResponse<String> answer = api(server).send(method, path, body, headers);
            int status = answer.statusCode();
            // A job may end before its cancel, and a VM may fail before its stop.
            if (status >= 300 && !List.of(409, 429, 503).contains(status)) {
                told.refusals()
                        .add(new Told.Refusal(
                                method + " " + path + " at " + Instant.now() + ": " + status + " " + answer.body(),
                                status == 400 || status == 404 ? reliedOn : null));
            }
            return status < 300 ? Optional.of(Api.parse(answer.body())) : Optional.empty();
        } catch (UncheckedIOException e) {
            return Optional.empty();
        }
    }

    Api api(int server) {
        return servers.all.get(server % servers.all.size()).api().within(PATIENCE);
    }
}

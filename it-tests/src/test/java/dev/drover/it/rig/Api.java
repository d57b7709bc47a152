package dev.drover.it.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The REST API, as any program would use it. */
public final class Api {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final String url;
    private final String token;
    private final Duration patience;

    public Api(String url, String token) {
        this(url, token, Duration.ofMinutes(6));
    }

    private Api(String url, String token, Duration patience) {
        this.url = url;
        this.token = token;
        this.patience = patience;
    }

    public Api withToken(String other) {
        return new Api(url, other, patience);
    }

    /** For a server that may never answer. */
    public Api within(Duration shorter) {
        return new Api(url, token, shorter);
    }

    public HttpRequest.Builder request(String path) {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(URI.create(url + path)).timeout(patience);
        return token == null ? request : request.header("Authorization", "Bearer " + token);
    }

    public HttpResponse<String> send(String method, String path, String body, String... headers) {
        HttpRequest.Builder request = request(path).method(method, HttpRequest.BodyPublishers.ofString(body));
        return send(headers.length == 0 ? request : request.headers(headers), HttpResponse.BodyHandlers.ofString());
    }

    public <T> HttpResponse<T> send(HttpRequest.Builder request, HttpResponse.BodyHandler<T> handler) {
        try {
            return CLIENT.send(request.build(), handler);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Sends only the head of a request, and reads nothing. */
    public Socket begin(String line, String headers) throws IOException {
        Socket socket = new Socket(URI.create(url).getHost(), URI.create(url).getPort());
        socket.getOutputStream()
                .write((line + " HTTP/1.1\r\nHost: test\r\n" + headers + "Authorization: Bearer " + token + "\r\n\r\n")
                        .getBytes(UTF_8));
        return socket;
    }

    public String text(String path) {
        return successful(send("GET", path, ""));
    }

    public JsonNode get(String path) {
        return parse(text(path));
    }

    public JsonNode post(String path, Object body) {
        return parse(successful(send("POST", path, write(body))));
    }

    public JsonNode post(String path) {
        return post(path, Map.of());
    }

    /** Every item of a list, page after page. */
    public List<JsonNode> list(String path) {
        List<JsonNode> items = new ArrayList<>();
        for (JsonNode page = get(path);
                ;
                page = get(path + (path.contains("?") ? "&" : "?") + "cursor="
                        + page.get("next").asText())) {
            page.get("items").forEach(items::add);
            if (!page.has("next")) {
                return items;
            }
        }
    }

    /** Submits a shell command, with these further fields as names and values, and gives the job's id. */
    public String submit(String shell, Object... fields) {
        Map<String, Object> spec = new HashMap<>(Map.of("command", List.of("sh", "-c", shell)));
        for (int i = 0; i < fields.length; i += 2) {
            spec.put((String) fields[i], fields[i + 1]);
        }
        return post("/v1/jobs", spec).get("id").asText();
    }

    public JsonNode awaitJob(String id, String state) {
        return await("/v1/jobs/" + id, state);
    }

    public JsonNode awaitVm(String id, String state) {
        return await("/v1/vms/" + id, state);
    }

    private JsonNode await(String path, String state) {
        JsonNode object = get(path + "/wait?timeoutSeconds=120&state=" + state);
        assertThat(object.get("state").asText()).as("the state of %s", object).isEqualTo(state);
        return object;
    }

    /** One field of each item of a list. */
    public List<String> column(String path, String field) {
        return list(path).stream().map(item -> item.path(field).asText()).toList();
    }

    private static String successful(HttpResponse<String> response) {
        assertThat(response.statusCode())
                .as("%s: %s", response.request().uri(), response.body())
                .isBetween(200, 299);
        return response.body();
    }

    public static JsonNode parse(String text) {
        try {
            return JSON.readTree(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static String write(Object value) {
        return JSON.valueToTree(value).toString();
    }
}

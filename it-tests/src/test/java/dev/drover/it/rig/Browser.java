package dev.drover.it.rig;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** One tab of a headless Chromium with a new profile, driven through the DevTools protocol. */
public final class Browser implements AutoCloseable {
    private static final String FLAGS =
            "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
                    + " --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server --remote-debugging-port=0";

    /** Uncaught exceptions, and what the content security policy blocked. */
    public final List<String> faults = new CopyOnWriteArrayList<>();

    /** The address of each request that pages have made. */
    public final List<String> requests = new CopyOnWriteArrayList<>();

    private final Map<Integer, CompletableFuture<JsonNode>> awaited = new ConcurrentHashMap<>();
    private final Process process;
    private final WebSocket socket;
    private int calls;

    public Browser(Path profile) throws IOException {
        List<String> command = new ArrayList<>(List.of(System.getProperty("drover.chromium", "chromium")));
        command.addAll(List.of(FLAGS.split(" ", -1)));
        if (Site.ROOT) {
            command.add("--no-sandbox");
        }
        command.addAll(List.of(
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                // Each test's cluster has an authority of its own.
                "--ignore-certificate-errors",
                "--user-data-dir=" + profile,
                "about:blank"));
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(Files.createDirectories(profile).resolve("log").toFile())
                .start();
        try {
            socket = connect(profile.resolve("DevToolsActivePort"));
            List.of("Runtime", "Log", "Network").forEach(domain -> call(domain + ".enable", Map.of()));
            call(
                    "Emulation.setDeviceMetricsOverride",
                    Map.of("width", 1440, "height", 900, "deviceScaleFactor", 1, "mobile", false));
        } catch (RuntimeException | AssertionError e) {
            close();
            throw e;
        }
    }

    private WebSocket connect(Path portFile) {
        eventually().until(() -> Files.exists(portFile) && Site.read(portFile).contains("\n"));
        Api tools = new Api(
                "http://127.0.0.1:" + Site.read(portFile).lines().findFirst().orElseThrow(), null);
        JsonNode tab = eventually()
                .until(
                        () -> tools.get("/json/list").findParents("type").stream()
                                .filter(target -> target.get("type").asText().equals("page"))
                                .findFirst(),
                        Optional::isPresent)
                .orElseThrow();
        StringBuilder message = new StringBuilder();
        WebSocket.Listener listener = new WebSocket.Listener() {
            @Override
            public CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
                message.append(part);
                if (last) {
                    receive(Api.parse(message.toString()));
                    message.setLength(0);
                }
                from.request(1);
                return null;
            }
        };
        return HttpClient.newHttpClient()
                .newWebSocketBuilder()
                .buildAsync(URI.create(tab.get("webSocketDebuggerUrl").asText()), listener)
                .join();
    }

    private void receive(JsonNode message) {
        String method = message.path("method").asText();
        if (message.has("id")) {
            awaited.remove(message.get("id").asInt()).complete(message);
        } else if (method.equals("Network.requestWillBeSent")) {
            requests.add(message.at("/params/request/url").asText());
        } else if (method.equals("Runtime.exceptionThrown")
                || message.at("/params/entry/source").asText().equals("security")) {
            faults.add(message.get("params").toString());
        }
    }

    private JsonNode call(String method, Map<String, Object> parameters) {
        CompletableFuture<JsonNode> answer = new CompletableFuture<>();
        awaited.put(++calls, answer);
        socket.sendText(Api.write(Map.of("id", calls, "method", method, "params", parameters)), true)
                .join();
        JsonNode message = answer.orTimeout(1, TimeUnit.MINUTES).join();
        assertThat(message.has("error"))
                .as("%s: %s", method, message.path("error"))
                .isFalse();
        return message.get("result");
    }

    /** Loads it afresh, even if only its fragment is new. */
    public void open(String url) {
        call("Page.navigate", Map.of("url", "about:blank"));
        call("Page.navigate", Map.of("url", url));
    }

    /** The value of a JavaScript expression, in which each {@code %s} is one of the strings, quoted. */
    public JsonNode evaluate(String expression, String... strings) {
        String script =
                String.format(expression, Stream.of(strings).map(Api::write).toArray());
        JsonNode outcome =
                call("Runtime.evaluate", Map.of("expression", script, "returnByValue", true, "awaitPromise", true));
        assertThat(outcome.has("exceptionDetails"))
                .as("%s: %s", script, outcome)
                .isFalse();
        return outcome.at("/result/value");
    }

    /** What a reader sees in each element that matches. */
    public List<String> texts(String selector) {
        List<String> texts = new ArrayList<>();
        evaluate(
                        "[...document.querySelectorAll(%s)].filter(one => one.checkVisibility()).map(one => one.innerText)",
                        selector)
                .forEach(text -> texts.add(text.asText()));
        return texts;
    }

    public void awaitText(String selector, String... parts) {
        eventually()
                .atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(String.join("\n", texts(selector)))
                        .as("%s, with the faults %s", selector, faults)
                        .contains(parts));
    }

    /** With the mouse, so that a button that is covered or out of use is not pressed. */
    public void click(String selector, String label) {
        eventually()
                .atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(texts(selector)).contains(label));
        JsonNode box = evaluate("""
      (one => (one.scrollIntoView({block: 'center'}), one.getBoundingClientRect().toJSON()))(
          [...document.querySelectorAll(%s)].find(one => one.innerText === %s))""", selector, label);
        for (String type : List.of("mousePressed", "mouseReleased")) {
            call(
                    "Input.dispatchMouseEvent",
                    Map.of(
                            "type",
                            type,
                            "button",
                            "left",
                            "clickCount",
                            1,
                            "x",
                            box.get("x").asDouble() + 4,
                            "y",
                            box.get("y").asDouble() + 4));
        }
    }

    /** Replaces what the field of this name holds. */
    public void fill(String name, String text) {
        eventually().until(() -> !texts("[name=" + name + "]").isEmpty());
        evaluate("(field => (field.focus(), field.select()))(document.querySelector(%s))", "[name=" + name + "]");
        call("Input.insertText", Map.of("text", text));
    }

    /** A character, or Enter. */
    public void press(String key) {
        boolean enter = key.equals("Enter");
        call(
                "Input.dispatchKeyEvent",
                Map.of(
                        "type",
                        "keyDown",
                        "key",
                        key,
                        "text",
                        enter ? "\r" : key,
                        "windowsVirtualKeyCode",
                        enter ? 13 : 0));
        call("Input.dispatchKeyEvent", Map.of("type", "keyUp", "key", key));
    }

    /** Leaves a light and a dark picture in {@code target/screenshots}, for people to look at. */
    public void photograph(String name) throws IOException {
        for (String scheme : List.of("dark", "light")) {
            call(
                    "Emulation.setEmulatedMedia",
                    Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
            Files.write(
                    Files.createDirectories(Path.of("target/screenshots")).resolve(name + "-" + scheme + ".png"),
                    Base64.getDecoder()
                            .decode(call("Page.captureScreenshot", Map.of())
                                    .get("data")
                                    .asText()));
        }
    }

    @Override
    public void close() {
        List<ProcessHandle> all = Stream.concat(Stream.of(process.toHandle()), process.descendants())
                .toList();
        all.forEach(ProcessHandle::destroyForcibly);
        eventually()
                .until(() ->
                        all.stream().allMatch(one -> Site.commandLine(one.pid()).isEmpty()));
    }
}

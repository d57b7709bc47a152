package dev.drover.it.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A real OpenID Connect provider on loopback. It ends when this is closed, or the test's JVM dies. */
public final class IdentityProvider implements AutoCloseable {
    public final int port = Servers.freePort();
    private final Map<String, Object> people = new HashMap<>();
    private final Path directory;
    private Process process;

    public IdentityProvider(Path directory) throws IOException {
        this.directory = directory;
    }

    public List<String> serverFlags() throws IOException {
        return List.of(
                "--oidc-issuer",
                "http://127.0.0.1:" + port,
                "--oidc-secret-file",
                Files.writeString(directory.resolve("secret"), "shared secret\n")
                        .toString());
    }

    public void start(String... redirectUris) throws IOException {
        process = new ProcessBuilder(Stream.concat(
                                Stream.of(
                                        "node",
                                        "provider.js",
                                        Integer.toString(port),
                                        directory.resolve("people.json").toString()),
                                Stream.of(redirectUris))
                        .toList())
                .redirectError(directory.resolve("provider.log").toFile())
                .start();
        assertThat(process.inputReader(UTF_8).lines().filter("ready"::equals).findFirst())
                .as(() -> Site.read(directory.resolve("provider.log")))
                .isPresent();
    }

    /** The subject is what they type on its page. */
    public void put(String subject, String name, String... groups) throws IOException {
        people.put(subject, Map.of("preferred_username", name, "groups", groups));
        Files.writeString(directory.resolve("people.json"), Api.write(people));
    }

    public long pid() {
        return process.pid();
    }

    @Override
    public void close() {
        if (process != null) {
            process.destroyForcibly().onExit().join();
        }
    }
}

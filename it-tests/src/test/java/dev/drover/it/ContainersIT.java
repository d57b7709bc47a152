package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Jobs in containers, with a real Apptainer and a real registry. Under root, the jobs are an ordinary user's. */
class ContainersIT {
    private static final String OWNER = Site.ROOT ? "nobody" : System.getProperty("user.name");

    private static Site site;

    private static Api admin;
    private static Api user;
    private static Api another;
    private static Path work;

    @BeforeAll
    static void up() throws IOException {
        site = new Site();

        site.environment.merge("PATH", ":/opt/drover-tests/apptainer/bin", String::concat);
        String apptainer = site.run(List.of("sh", "-c", "command -v apptainer || true"))
                .ok()
                .strip();
        assumeFalse(apptainer.isEmpty(), "There is no Apptainer. Run deploy/install-packages --for-tests.");
        Files.setAttribute(site.scratch, "unix:mode", 0755);
        work = Files.setAttribute(Files.createDirectory(site.scratch.resolve("it's, a: dir")), "unix:mode", 0777);
        // The owner must be able to read the step program, wherever the checkout is.
        Path installed = site.scratch.resolve("installed");
        site.run(List.of("cp", "-r", System.getProperty("drover.distribution"), installed.toString()))
                .ok();
        admin = site.using(installed).start("--libvirt", "off", "--cpus", "10").api();
        user = Site.ROOT ? addUser(OWNER) : admin;
        another = Site.ROOT ? addUser("daemon") : admin;
        shell("""
                mkdir -p root/bin
                cp "$(command -v busybox)" root/bin
                for name in $(busybox --list); do [ -e root/bin/$name ] || ln -s busybox root/bin/$name; done
                for library in $(ldd root/bin/busybox 2>/dev/null | grep -o '/[^ ]*'); do cp --parents $library root; done
                echo inside >root/marker
                apptainer --silent build --disable-cache "$TMPDIR/image.sif" "$PWD/root"
                mv "$TMPDIR/image.sif" .
                """);
    }

    private static Api addUser(String name) {
        admin.post("/v1/users", Map.of("name", name, "role", "user"));
        return admin.withToken(
                admin.post("/v1/tokens", Map.of("user", name)).get("token").asText());
    }

    @AfterAll
    static void down() throws IOException {
        site.close();
    }

    private static String shell(String script) {
        return site.run(List.of(
                        "sh",
                        "-ec",
                        "umask 022; export TMPDIR=\"$1\"; cd \"$0\"\n" + script,
                        work.toString(),
                        site.scratch.toString()))
                .ok();
    }

    private static String submit(String image, String shell, Object... fields) {
        return user.submit(
                shell,
                Stream.concat(Stream.of("container", image, "workDir", work.toString()), Stream.of(fields))
                        .toArray());
    }

    private static String log(String job) {
        return user.text("/v1/jobs/" + job + "/logs");
    }

    private static JsonNode ended(String job) {
        return user.get("/v1/jobs/" + job + "/wait?timeoutSeconds=120");
    }

    private static String output(String job) {
        JsonNode end = ended(job);
        assertThat(end.get("state").asText()).as("%s %s", end, log(job)).isEqualTo("succeeded");
        return log(job);
    }

    @Test
    void aJobRunsInASifAsItsOwnerWithItsDirectoriesVariablesAndStatus() {
        String job = submit(
                "image.sif",
                "cat /marker; id -u; pwd; echo \"$A\"; touch made $TMPDIR/made && exit 7",
                "env",
                Map.of("A", "$(id) 'x'"));

        assertThat(ended(job).path("exitCode").asInt())
                .as("%s %s", ended(job), log(job))
                .isEqualTo(7);
        assertThat(log(job)).isEqualTo("inside\n" + shell("id -u " + OWNER) + work + "\n$(id) 'x'\n");
        assertThat(Files.exists(work.resolve("made"))).isTrue();
        assertThat(ended(submit("none.sif", "true")).get("reason").asText())
                .isEqualTo("cannot use the image none.sif: No such file or directory");
    }

    @Test
    @Tag("full")
    void eachSignalComesOnceAndLeavesTheImageInPlace() {
        String job = submit("image.sif", """
                trap 'echo usr1' USR1; trap 'sleep 1; cat /marker; exit 3' TERM
                echo ready; while :; do sleep 0.1; done 2>/dev/null""");
        eventually()
                .until(() -> user.get("/v1/jobs/" + job).get("state").asText().equals("running")
                        && log(job).equals("ready\n"));
        user.post("/v1/jobs/" + job + "/signal", Map.of("signal", "USR1"));
        eventually().until(() -> log(job).contains("usr1"));
        user.post("/v1/jobs/" + job + "/cancel");

        assertThat(ended(job).path("exitCode").asInt()).isEqualTo(3);
        assertThat(log(job)).isEqualTo("ready\nusr1\ninside\n");
    }

    @Test
    @Tag("full")
    void aScriptAndItsStepsRunInIt() {
        String job = user.post(
                        "/v1/jobs",
                        Map.of(
                                "script",
                                "#!/bin/sh\ncat /marker\nsrun -l sh -c 'cat /marker' | sort\n",
                                "container",
                                "image.sif",
                                "workDir",
                                work.toString(),
                                "stdout",
                                "steps.out",
                                "umask",
                                "022",
                                "cpus",
                                2,
                                "origin",
                                Map.of("system", "slurm", "tasks", 2, "dir", work.toString())))
                .get("id")
                .asText();

        assertThat(output(job)).isEqualTo("inside\n0: inside\n1: inside\n");
    }

    /** A registry on loopback that holds one image. */
    private record Registry(Process process, Path requests, String image) implements AutoCloseable {
        static Registry start(String moreSettings, String pushOptions) throws IOException {
            int port;
            try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                port = free.getLocalPort();
            }
            Path settings = Files.writeString(
                    site.scratch.resolve("registry.yml"),
                    "{version: 0.1, storage: {inmemory: {}}, http: {addr: '127.0.0.1:" + port + "'}" + moreSettings
                            + "}");
            Path requests = site.scratch.resolve("requests");
            Registry registry = new Registry(
                    new ProcessBuilder("docker-registry", "serve", settings.toString())
                            .redirectOutput(requests.toFile())
                            .redirectError(ProcessBuilder.Redirect.DISCARD)
                            .start(),
                    requests,
                    "docker://127.0.0.1:" + port + "/tiny:1");
            try {
                shell("""
                        tar -C root -cf "$TMPDIR/layer.tar" .
                        (cd "$TMPDIR" && rm -f image.tar && skopeo copy -q tarball:layer.tar oci-archive:image.tar)
                        install -m 644 "$TMPDIR/image.tar" .
                        skopeo copy -q --retry-times 5 --dest-tls-verify=false %s oci-archive:"$TMPDIR/image.tar" %s
                        """.formatted(pushOptions, registry.image));
                return registry;
            } catch (AssertionError e) {
                registry.close();
                throw e;
            }
        }

        long blobsFetched() {
            return Site.read(requests)
                    .lines()
                    .filter(line -> line.contains("\"GET /v2/tiny/blobs/"))
                    .count();
        }

        @Override
        public void close() {
            process.destroyForcibly().onExit().join();
        }
    }

    @Test
    @Tag("full")
    void anImageBehindAPasswordIsKeptForItsUserAlone() throws IOException {
        Path passwords = Files.writeString(
                site.scratch.resolve("passwords"),
                "ann:$2b$04$R7ZvbHW5ysHLJFgp1qwTguRyEDktOwHHUbzajBfm0k3KOAe8yu90i\n");
        try (Registry registry = Registry.start(
                ", auth: {htpasswd: {realm: test, path: '" + passwords + "'}}", "--dest-creds ann:secret")) {
            Map<String, String> login =
                    Map.of("APPTAINER_DOCKER_USERNAME", "ann", "APPTAINER_DOCKER_PASSWORD", "secret");
            String copy = output(submit(registry.image, "readlink $TMPDIR/.drover-*/image", "env", login))
                    .strip();

            assertThat(shell("stat -c '%U %a' " + copy)).isEqualTo(OWNER + " 700\n");
            assertThat(output(submit(registry.image, "cat /marker"))).isEqualTo("inside\n");
            assertThat(registry.blobsFetched()).isEqualTo(2);
            if (Site.ROOT) {
                String other = another.submit("true", "container", registry.image, "workDir", work.toString());
                assertThat(admin.get("/v1/jobs/" + other + "/wait?timeoutSeconds=120")
                                .get("reason")
                                .asText())
                        .startsWith("cannot fetch the image");
            }
            Files.delete(Path.of(copy));
        }
    }

    @Test
    @Tag("full")
    void aHostFetchesAnImageOnceForAllUsersAndRunsItThroughAKillOfTheServer() throws Exception {
        try (Registry registry = Registry.start("", "")) {
            String image = registry.image;
            assertThat(output(submit("oci-archive:image.tar", "cat /marker"))).isEqualTo("inside\n");
            assertThat(output(submit("image.tar", "cat /marker"))).isEqualTo("inside\n");

            String array = submit(
                    image,
                    "readlink $TMPDIR/.drover-*/image >began.$DROVER_ARRAY_INDEX; until [ -e go ]; do sleep 0.5; done; cat /marker",
                    "array",
                    Map.of("indices", "1-10"));
            eventually().until(() -> shell("ls | grep -c began || true").equals("10\n"));
            site.kill("server");
            Files.createFile(work.resolve("go"));
            site.local("up").ok();
            for (int index = 1; index <= 10; index++) {
                assertThat(output(array + "." + index)).isEqualTo("inside\n");
            }
            String other = another.submit("cat /marker", "container", image, "workDir", work.toString());
            admin.get("/v1/jobs/" + other + "/wait?timeoutSeconds=120");
            assertThat(another.text("/v1/jobs/" + other + "/logs")).isEqualTo("inside\n");
            assertThat(registry.blobsFetched())
                    .as("its configuration and its one layer")
                    .isEqualTo(2);
            assertThat(shell("stat -c '%U %a' $(sort -u began.*)"))
                    .isEqualTo(System.getProperty("user.name") + " 755\n");

            JsonNode missing = ended(submit(image + "0", "true"));
            assertThat(missing.get("state").asText()).isEqualTo("failed");
            assertThat(missing.get("reason").asText())
                    .startsWith("cannot fetch the image " + image + "0: ")
                    .contains("manifest unknown");
            assertThat(admin.get("/v1/hosts/local").has("reason")).isFalse();
            shell("cache=$(dirname $(cat began.1)); rm -f $(cat began.1); find $cache -empty -delete");
        }
    }

    @Test
    @Tag("full")
    void aFetchThatHangsCanBeCancelled() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            silent.setSoTimeout(60_000);
            String job = submit("docker://127.0.0.1:" + silent.getLocalPort() + "/tiny:1", "true");
            try (Socket caller = silent.accept()) {
                user.post("/v1/jobs/" + job + "/cancel");

                assertThat(ended(job).get("state").asText()).isEqualTo("cancelled");
                caller.setSoTimeout(60_000);
                assertThat(caller.getInputStream().readAllBytes())
                        .as("its greeting, and then the end")
                        .isNotEmpty();
            }
        }
    }
}

package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Joining;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import dev.drover.protocol.agent.JoinToken;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A host's life from its invitation, and what its Unix users can do with no token. */
class JoinIT {
    private static final List<String> FLAGS = List.of("--socket", "private", "--libvirt", "off");

    private static Servers servers;
    private static Api api;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        servers = new Servers();
        servers.start(2, 0);
        api = servers.all.get(0).api();
    }

    @AfterAll
    static void down() {
        servers.close();
    }

    private static String invite(String... arguments) {
        return Joining.invite(servers.all.get(0).site, servers.all.get(0).url(), arguments);
    }

    private static Path start(Site host, String name, String... more) throws IOException {
        Path log = host.spawn(
                "agent", Stream.concat(FLAGS.stream(), Stream.of(more)).toList());
        eventually().until(() -> Site.read(log).contains(" as " + name + "\n"));
        awaitState(name, "up");
        return log;
    }

    private static void awaitState(String host, String state) {
        eventually().until(() -> api.column("/v1/hosts?state=" + state, "name").contains(host));
    }

    @Test
    @Tag("full")
    void aHostJoinsIsRevokedAndComesBackWithItsWork() throws IOException {
        try (Site host = new Site();
                Site namesake = new Site()) {
            String token = invite("n1");
            assertThat(JoinToken.parse(token).servers())
                    .containsExactlyInAnyOrder(
                            servers.all.get(0).url(), servers.all.get(1).url());
            host.environment.put(Joining.VARIABLE, token);
            host.environment.put("DROVER_DATABASE_URL", servers.databaseUrl());
            Path log = start(host, "n1", "--server", servers.all.get(1).url());
            String job =
                    api.submit("env > env; until [ -e go ]; do sleep 0.2; done", "workDir", host.scratch.toString());
            api.awaitJob(job, "running");

            namesake.environment.put(Joining.VARIABLE, invite());
            Result refused = namesake.local("agent", "--name", "n1", "--socket", "off", "--libvirt", "off");
            assertThat(refused.status()).isEqualTo(1);
            assertThat(refused.err()).contains("has already joined", "drover host invite n1");

            servers.client.drover("host", "revoke", "n1").ok();
            awaitState("n1", "suspect");
            eventually().until(() -> Site.read(log).contains("drover host invite n1"));
            String revoked = Joining.credential(host);

            host.kill("agent");
            Path file = Files.writeString(host.scratch.resolve("token"), "\uFEFF" + invite("n1") + "\r\n");
            start(host, "n1", "--join-token-file", file.toString());
            assertThat(Joining.credential(host)).isNotEqualTo(revoked);
            assertSecret(
                    host,
                    JoinToken.parse(token).secret(),
                    revoked,
                    Joining.credential(host),
                    Site.read(servers.client.data.resolve("postgres/password")).strip());

            host.kill("agent");
            host.environment.remove(Joining.VARIABLE);
            start(host, "n1");
            Files.createFile(host.scratch.resolve("go"));
            api.awaitJob(job, "succeeded");
        }
    }

    /** Not in a log, a command line, or the environment of anything that an agent or a server has started. */
    private static void assertSecret(Site host, String... secrets) throws IOException {
        List<String> places = new ArrayList<>(List.of(Site.read(host.scratch.resolve("env"))));
        try (Stream<Path> logs = Files.list(host.data.resolve("log"))) {
            logs.forEach(log -> places.add(Site.read(log)));
        }
        List<Long> daemons = new ArrayList<>(List.of(host.pid("agent")));
        for (Servers.Server server : servers.all) {
            places.add(Site.read(server.log));
            daemons.add(server.site.pid("server"));
        }
        for (long daemon : daemons) {
            places.add(Site.commandLine(daemon));
            for (ProcessHandle child :
                    ProcessHandle.of(daemon).orElseThrow().descendants().toList()) {
                places.add(Site.commandLine(child.pid())
                        + host.run(List.of("cat", "/proc/" + child.pid() + "/environ"))
                                .out());
            }
        }
        assertThat(places).allSatisfy(place -> assertThat(place).doesNotContain(secrets));
    }

    @Test
    void theProgramsThatAnAgentRunsDoNotInheritItsJoinToken() throws IOException {
        try (Site host = new Site()) {
            Path spy = Files.writeString(
                    Files.createDirectory(host.scratch.resolve("bin")).resolve("qemu-img"),
                    "#!/bin/sh\nenv > '" + host.scratch + "/env'\nexit 1\n");
            // It runs under its VM's own uid.
            host.run(List.of("chmod", "a+rwx", host.scratch.toString(), spy.toString()))
                    .ok();
            host.environment.put("PATH", spy.getParent() + ":" + host.environment.get("PATH"));
            host.environment.put(Joining.VARIABLE, invite("n2"));
            host.spawn("agent", List.of("--socket", "off", "--libvirt", "private", "--accelerator", "tcg"));

            api.awaitVm(
                    api.post("/v1/vms", Map.of("disks", List.of(Map.of("sizeBytes", 1 << 20))))
                            .get("id")
                            .asText(),
                    "failed");

            assertThat(Site.read(host.scratch.resolve("env"))).contains("PATH=").doesNotContain(Joining.VARIABLE);
        }
    }

    @Test
    void aUnixUserAndTheirJobSubmitWithNoTokenFromAHostThatTakesNoWork() throws IOException {
        List<SocketChannel> stalled = new ArrayList<>();
        try (Site login = new Site();
                Site worker = new Site();
                Site user = new Site().unprivileged()) {
            String token = invite("--hosts", "2");
            login.environment.put(Joining.VARIABLE, token);
            worker.environment.put(Joining.VARIABLE, token);
            start(login, "login", "--name", "login", "--cpus", "0");
            Joining.useSocket(user, login);
            String name = Site.ROOT ? "nobody" : System.getProperty("user.name");
            if (Site.ROOT) {
                api.post("/v1/users", Map.of("name", name));
            }
            while (stalled.size() < 500) {
                stalled.add(SocketChannel.open(UnixDomainSocketAddress.of(Joining.socket(login))));
            }

            assertThat(user.drover("whoami").ok()).isEqualTo(name + " has the role user\n");
            assertThat(user.drover("token", "create").err()).contains("cannot make");
            String waiting = user.create("job", "submit", "--cpus", "0.001", "--", "true");
            assertThat(api.get("/v1/jobs/" + waiting + "/wait?timeoutSeconds=1")
                            .get("state")
                            .asText())
                    .isEqualTo("queued");

            start(worker, "worker", "--name", "worker", "--cpus", "2");
            String outer = user.create(
                    "job",
                    "submit",
                    "--wait",
                    "--env",
                    "DROVER_SOCKET=" + Joining.socket(worker),
                    "--env",
                    "HOME=" + user.scratch,
                    "--env",
                    "JAVA_HOME=" + System.getProperty("java.home"),
                    "--",
                    "installed/bin/drover",
                    "job",
                    "submit",
                    "--",
                    "id",
                    "-un");
            String inner = user.drover("job", "logs", outer).ok().strip();
            assertThat(api.awaitJob(inner, "succeeded").get("host").asText()).isEqualTo("worker");
            assertThat(api.text("/v1/jobs/" + inner + "/logs")).isEqualTo(name + "\n");

            Api host = api.withToken(Joining.credential(login));
            assertThat(host.send("POST", "/v1/agents/login/users/root/token", "")
                            .body())
                    .contains("--allow-root");
            servers.client.drover("user", "shut-out", name).ok();
            assertThat(user.drover("job", "list").err()).contains("is shut out", "drover user add " + name);
        } finally {
            for (SocketChannel caller : stalled) {
                caller.close();
            }
        }
    }
}

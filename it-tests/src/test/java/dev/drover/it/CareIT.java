package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Joining;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Hosts that sleep or keep failing, and what the doctor makes of them. The cluster's own host takes no work. */
@Tag("full")
class CareIT {
    private static Site head;
    private static Api api;

    @BeforeAll
    static void up() throws IOException {
        head = new Site();
        api = head.start("--libvirt", "off").api();
        api.post("/v1/hosts/local/drain");
    }

    @AfterAll
    static void down() throws IOException {
        head.close();
    }

    private static Process join(Site host, String name, String... flags) throws IOException {
        List<String> all = new ArrayList<>(Joining.flags(
                head,
                host,
                Api.parse(Site.read(head.data.resolve("client.json")))
                        .get("url")
                        .asText(),
                name));
        all.addAll(List.of("--libvirt", "off"));
        all.addAll(List.of(flags));
        Process agent = host.launch("agent", all).process();
        eventually().until(() -> api.column("/v1/hosts", "name").contains(name));
        return agent;
    }

    private static void awaitState(String host, String state) {
        eventually()
                .untilAsserted(() -> assertThat(
                                api.get("/v1/hosts/" + host).get("state").asText())
                        .isEqualTo(state));
    }

    /** To be frozen is, for an agent, just what it is for its machine to sleep. The test plays the network card. */
    @Test
    void anIdleHostSleepsAndIsWokenWhenWorkNeedsIt() throws Exception {
        try (Site host = new Site();
                DatagramSocket card = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            Process agent = join(
                    host,
                    "sleepy",
                    "--sleep-after",
                    "3s",
                    "--sleep-command",
                    "kill -STOP $PPID",
                    "--wake-on-lan",
                    "52:54:00:12:34:56@127.0.0.1:" + card.getLocalPort());
            try {
                awaitState("sleepy", "asleep");
                eventually()
                        .until(() -> Site.read(Path.of("/proc/" + agent.pid() + "/status"))
                                .contains("(stopped)"));
                // Long enough to be told from a busy machine.
                Thread.sleep(2500);
                String job = api.submit("true", "workDir", "/");
                DatagramPacket packet = new DatagramPacket(new byte[200], 200);
                card.setSoTimeout(120_000);
                card.receive(packet);
                assertThat(HexFormat.of().formatHex(packet.getData(), 0, packet.getLength()))
                        .isEqualTo("ff".repeat(6) + "525400123456".repeat(16));
                host.signal("CONT", agent.pid());
                assertThat(api.awaitJob(job, "succeeded").get("host").asText()).isEqualTo("sleepy");
                assertThat(api.column("/v1/hosts/sleepy/events", "type"))
                        .containsSubsequence("fellAsleep", "waking", "connected");
            } finally {
                agent.destroyForcibly().waitFor();
                api.post("/v1/hosts/sleepy/drain");
            }
        }
    }

    @Test
    void aHostWhoseLaunchesFailIsSetAsideAndTheDoctorSaysHowToMendEachFault() throws Exception {
        try (Site host = new Site()) {
            Path mended = host.scratch.resolve("mended");
            Path prologue = Files.writeString(host.scratch.resolve("prologue"), "#!/bin/sh\ntest -e " + mended + "\n");
            Files.setPosixFilePermissions(prologue, PosixFilePermissions.fromString("rwx------"));
            Process agent = join(host, "sick", "--prologue", prologue.toString());
            String job = api.submit("test -S $DROVER_SOCKET", "workDir", "/");
            eventually()
                    .untilAsserted(() -> assertThat(
                                    api.get("/v1/hosts/sick").path("reason").asText())
                            .contains("3 launches in a row failed", "prologue"));
            assertThat(api.awaitJob(job, "queued").get("reason").asText()).contains("set aside");
            Result cluster = head.drover("doctor");
            assertThat(cluster.status()).isEqualTo(1);
            assertThat(cluster.out())
                    .containsPattern("ok +cluster +database")
                    .containsPattern("fault +sick +launches")
                    .contains("drover host resume sick");

            Files.createFile(mended);
            head.drover("host", "resume", "sick").ok();
            api.awaitJob(job, "succeeded");
            assertThat(head.drover("doctor", "sick").ok())
                    .containsPattern("ok +sick +link")
                    .containsPattern("sick +cgroups")
                    .containsPattern("warning +sick +libvirt");
            assertThat(host.local("doctor").ok())
                    .containsPattern("ok +sick +agent")
                    .contains("takes its credential")
                    .containsPattern("sick +clock")
                    .containsPattern("sick +cgroups");

            agent.destroy();
            agent.waitFor();
            head.drover("host", "revoke", "sick").ok();
            awaitState("sick", "suspect");
            assertThat(head.drover("doctor", "sick").out()).containsPattern("fault +sick +link");
            assertThat(host.local("doctor").out())
                    .contains("It is not running", "refuses its credential", "drover host invite sick");
        }
    }
}

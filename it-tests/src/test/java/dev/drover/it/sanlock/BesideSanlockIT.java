package dev.drover.it.sanlock;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.SanlockDaemon;
import dev.drover.it.rig.Site;
import dev.drover.protocol.api.lockspace.LeaseArea;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The whole product and a real sanlock daemon in one lockspace, as while a site moves over. sanlock is host 1. */
@Tag("full")
class BesideSanlockIT {
    private Site site;
    private SanlockDaemon daemon;
    private Path file;
    private LeaseArea area;

    @BeforeEach
    void start() throws IOException {
        site = new Site().start("--cpus", "4");
        daemon = new SanlockDaemon(site, "old-host");
        file = site.scratch.resolve("leases");
        area = new LeaseArea(file.toString(), 0);
    }

    @AfterEach
    void close() throws IOException {
        daemon.close();
        site.close();
    }

    @Test
    void aSiteMovesOverWhileSanlockHoldsItsLease() throws IOException {
        adopt();
        assertThat(site.drover("lockspace", "create", "again", file.toString()).status())
                .isEqualTo(1);
        eventually().until(() -> daemon.stateOf("LS", 7), "LIVE"::equals);
        eventually()
                .untilAsserted(
                        () -> assertThat(site.api().get("/v1/lockspaces/LS").get("disk"))
                                .extracting(host -> host.get("name").asText() + " "
                                        + host.get("state").asText())
                                .containsExactly("old-host live", "local live"));

        assertThat(daemon.acquire(lease("R", 1), false)).isZero();
        String exclusive = hold("LS/R", "exclusive");
        awaitWaiting(exclusive, "exclusive");
        assertThat(daemon.release(lease("R", 1))).isZero();
        awaitStarted("exclusive");
        assertThat(daemon.acquire(lease("R", 1), false)).isEqualTo(SanlockDaemon.OWNED);
        assertThat(daemon.acquire(lease("R", 1), true)).isEqualTo(SanlockDaemon.OWNED);
        end(exclusive);
        assertThat(daemon.acquire(lease("R", 1), false)).isZero();

        // A lease that Drover formats, in the file that sanlock is using.
        site.drover("lease", "create", "LS/new").ok();
        String sharer = hold("LS/new:shared", "sharer");
        awaitStarted("sharer");
        assertThat(daemon.acquire(lease("new", 2), false)).isEqualTo(SanlockDaemon.SHARED);
        assertThat(daemon.acquire(lease("new", 2), true)).isZero();
        end(sharer);
        awaitWaiting(hold("LS/new", "last"), "last");

        daemon.leave("LS", 1, area);
        awaitStarted("last");
    }

    @Test
    void aJobTakesOverFromACrashedSanlockHost() {
        adopt();
        assertThat(daemon.acquire(lease("R", 1), false)).isZero();
        awaitWaiting(hold("LS/R", "heir"), "heir");

        daemon.crash();
        awaitStarted("heir");

        assertThat(SanlockDaemon.secondsSinceRenewal(site, "LS", 1, area)).isGreaterThanOrEqualTo(68);
    }

    @Test
    void sanlockTakesOverFromACrashedAgentWhoseJobIsGoneByThen() {
        adopt();
        hold("LS/R", "victim");
        long job = awaitStarted("victim");

        site.kill("agent");
        eventually().pollInterval(Duration.ofSeconds(1)).until(() -> daemon.acquire(lease("R", 1), false) == 0);

        assertThat(Site.commandLine(job)).isEmpty();
        assertThat(SanlockDaemon.secondsSinceRenewal(site, "LS", 7, area)).isGreaterThanOrEqualTo(68);
    }

    private void adopt() {
        SanlockDaemon.format(site, file, "LS", 512, 1, "R");
        CompletableFuture<Void> joined = CompletableFuture.runAsync(() -> daemon.join("LS", 1, area));
        site.drover("lockspace", "create", "LS", file.toString(), "--adopt").ok();
        site.drover("lease", "create", "LS/R", "--path", file.toString(), "--offset", "1M", "--adopt")
                .ok();
        site.drover("lockspace", "join", "LS", "--host-id", "7").ok();
        joined.join();
    }

    private String lease(String name, int mebibytes) {
        return "LS:" + name + ":" + file + ":" + (mebibytes << 20);
    }

    /** A job that leaves its pid in a file of that name once it runs. */
    private String hold(String lease, String mark) {
        return site.create(
                "job",
                "submit",
                "--lease",
                lease,
                "--",
                "sh",
                "-c",
                "echo $$ >$0.new; mv $0.new $0; exec sleep 600",
                mark);
    }

    private long awaitStarted(String mark) {
        eventually().until(() -> Files.exists(site.scratch.resolve(mark)));
        return Long.parseLong(Site.read(site.scratch.resolve(mark)).strip());
    }

    private void awaitWaiting(String job, String mark) {
        eventually()
                .untilAsserted(
                        () -> assertThat(site.drover("job", "why", job).ok()).contains("old-host (host id 1)"));
        assertThat(site.scratch.resolve(mark)).doesNotExist();
    }

    private void end(String job) {
        site.api().post("/v1/jobs/" + job + "/cancel");
        site.api().awaitJob(job, "cancelled");
    }
}

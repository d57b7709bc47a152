package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Joining;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What an operator does to a host, and what becomes of the work on one that goes silent. */
class HostsIT {
    private static final String AGAIN = "test -e $DROVER_JOB_ID && exit 0; echo $$ > $DROVER_JOB_ID; exec sleep 600";

    private Site site;
    private Api api;
    private String rerunnable;
    private String once;

    @BeforeEach
    void aHostWithTwoJobs() throws IOException {
        site = new Site();
        api = site.start("--cpus", "3", "--libvirt", "off").api();
        rerunnable = api.submit(AGAIN, "rerunnable", true, "workDir", site.scratch.toString());
        once = api.submit(AGAIN, "workDir", site.scratch.toString());
        for (String id : List.of(rerunnable, once)) {
            api.awaitJob(id, "running");
            eventually()
                    .ignoreException(UncheckedIOException.class)
                    .until(() -> Site.read(site.scratch.resolve(id)).endsWith("\n"));
        }
    }

    @AfterEach
    void down() throws IOException {
        site.close();
    }

    private boolean firstAttemptLives(String id) {
        return !Site.commandLine(
                        Long.parseLong(Site.read(site.scratch.resolve(id)).strip()))
                .isEmpty();
    }

    private String hostState() {
        return api.get("/v1/hosts/local").get("state").asText();
    }

    @Test
    @Tag("full")
    void aDrainCanBeCancelledAndEvictsAtItsDeadline() {
        assertThat(site.drover("host", "drain", "local", "--deadline", "1h").ok())
                .contains("draining until");
        String waiting = api.submit("true");
        assertThat(api.get("/v1/jobs/" + waiting + "/wait?timeoutSeconds=2")
                        .get("reason")
                        .asText())
                .contains("draining");
        site.drover("host", "resume", "local").ok();
        api.awaitJob(waiting, "succeeded");
        assertThat(firstAttemptLives(once)).isTrue();

        site.drover("host", "drain", "local", "--deadline", "1s").ok();
        assertThat(api.awaitJob(once, "failed").get("reason").asText())
                .contains("the drain of local reached its deadline");
        api.awaitJob(rerunnable, "queued");
        eventually()
                .until(() -> api.get("/v1/hosts/local").path("reason").asText().equals("drained"));
        site.drover("host", "resume", "local").ok();
        assertThat(api.awaitJob(rerunnable, "succeeded").get("attempt").asInt()).isEqualTo(2);
    }

    @Test
    void aHostThatIsDeclaredOffGivesUpItsWorkAndCanBeRemoved() {
        assertThat(site.drover("host", "declare-off", "local").err()).contains("is up");
        site.kill("agent");
        eventually().until(() -> hostState().equals("suspect"));
        assertThat(site.drover("host", "remove", "local").err()).contains("declare-off");

        site.drover("host", "declare-off", "local").ok();
        assertThat(api.awaitJob(once, "failed").get("reason").asText())
                .isEqualTo("lost: its host, local, was declared off");
        api.awaitJob(rerunnable, "queued");
        site.awaitEverySlotFree();
        site.drover("host", "remove", "local").ok();
        assertThat(api.list("/v1/hosts")).isEmpty();
        assertThat(api.list("/v1/slots")).isEmpty();
        assertThat(api.withToken(Joining.credential(site))
                        .send("GET", "/v1/agents/local", "")
                        .statusCode())
                .isEqualTo(401);

        // The operator was wrong, and the host comes back with both still running.
        site.local("up").ok();
        api.awaitJob(rerunnable, "succeeded");
        eventually().until(() -> !firstAttemptLives(once) && !firstAttemptLives(rerunnable));
    }

    @Tag("full")
    @Test
    void aHostThatIsFrozenUntilItIsDownComesBackUnaided() {
        site.signal("STOP", site.pid("agent"));
        try {
            api.awaitJob(rerunnable, "queued");
            assertThat(hostState()).isEqualTo("down");
            assertThat(api.awaitJob(once, "running").get("reason").asText()).contains("not answering");
        } finally {
            site.signal("CONT", site.pid("agent"));
        }
        api.awaitJob(rerunnable, "succeeded");
        eventually().until(() -> !firstAttemptLives(rerunnable));
        assertThat(firstAttemptLives(once)).isTrue();
        assertThat(api.awaitJob(once, "running").has("reason")).isFalse();
    }
}

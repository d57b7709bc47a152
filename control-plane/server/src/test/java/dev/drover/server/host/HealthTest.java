package dev.drover.server.host;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.ToServer;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Launch;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Payer;
import dev.drover.server.policy.Policy;
import dev.drover.server.policy.assignment.Policies;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class HealthTest {
    private static final Launch FAULT = new Launch("its prologue failed");
    private static final PlacementRequest JOB = Given.shape(Workload.Kind.JOB, Given.ONE_CPU);
    private static final PlacementRequest VM = Given.shape(Workload.Kind.VM, Given.ONE_CPU);

    private Host host = (Host) after(
            new Absent(),
            new HostCommand.Connect(
                    "h", "c", new ToServer.Hello(1, "a", null, null, Given.facts(2, true), false, null), 0),
            new Policies.Adopt(1, new TreeMap<>(), "default", Policy.DEDICATED));

    private void launch(Launch... launches) {
        for (Launch launch : launches) {
            host = (Host) after(host, new LedgerCommand.Propose(new Ticket(Workload.job("1"), 1), JOB));
            Command reclaim = new LedgerCommand.Reclaim(1, host.ledger().lastClaim(), launch);
            host = (Host) after(host, reclaim, reclaim);
        }
    }

    @Test
    void threeFaultsInARowSetItAsideForThatKindAlone() {
        launch(FAULT, FAULT, Launch.SOUND, FAULT, null, FAULT);
        assertThat(host.capacity().takes(JOB)).isTrue();
        launch(FAULT);
        assertThat(host.capacity().takes(JOB)).isFalse();
        assertThat(host.capacity().takes(VM)).isTrue();
        assertThat(host.summary().reason())
                .isEqualTo(
                        "given no jobs until 2026-01-01T12:01:00Z, as 3 launches in a row failed: its prologue failed");
    }

    @Test
    void itIsTriedAgainEverMoreRarely() {
        launch(FAULT, FAULT);
        for (int minutes : new int[] {1, 2, 4, 8, 16, 32, 32}) {
            launch(FAULT);
            assertThat(host.alarm()).isEqualTo(NOON.plusSeconds(60L * minutes));
            host = (Host) Given.atAlarm(host);
            assertThat(host.capacity().takes(JOB)).isTrue();
        }
        launch(Launch.SOUND);
        assertThat(host.health()).isEqualTo(Health.SOUND);
    }

    @Test
    void aResumeForgivesIt() {
        launch(FAULT, FAULT, FAULT);
        assertThat(((Host) after(host, new HostCommand.Resume())).health()).isEqualTo(Health.SOUND);
    }

    @Test
    void oldFaultsLapse() {
        launch(FAULT, FAULT);
        assertThat(host.health()
                        .hear(Given.grant(Workload.job("1"), 1, 9), FAULT, NOON.plusSeconds(3601))
                        .applyTo(host)
                        .alarm())
                .isNull();
    }

    @Test
    void whatItLacksForOneUserKeepsOnlyThatUsersJobsAway() {
        host = (Host) after(host, new LedgerCommand.Lacks("ann", "it lacks a mount", NOON));
        assertThat(host.health().failing()).isEmpty();
        assertThat(((Host) after(host, new LedgerCommand.Lacks("bob", "it lacks a mount", NOON)))
                        .health()
                        .failing())
                .containsExactly("job");
        assertThat(host.capacity().takes(JOB)).isFalse();
        assertThat(host.capacity().takes(VM)).isTrue();
        assertThat(host.capacity().takes(PlacementRequest.ofJob(Given.jobSpec(""), new Payer("bob"))))
                .isTrue();
        assertThat(host.summary().reason())
                .isEqualTo("given no jobs of ann until 2026-01-01T12:05:00Z, as it lacks a mount");
        assertThat(((Host) Given.atAlarm(host)).capacity().takes(JOB)).isTrue();
        Command oldNews = new LedgerCommand.Lacks("ann", "it lacks a mount", NOON.minusSeconds(1));
        assertThat(((Host) after(host, new HostCommand.Resume(), oldNews))
                        .capacity()
                        .takes(JOB))
                .isTrue();
    }
}

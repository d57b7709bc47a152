package dev.drover.server.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.persistence.ServerHeartbeat;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class AbsencesTest {
    private Absences absences = new Absences("self");

    private void call(int selfHeardAt, int peerHeardAt, boolean peerConnected) {
        absences = absences.next(List.of(
                new ServerHeartbeat("self", Instant.ofEpochSecond(selfHeardAt), true),
                new ServerHeartbeat("peer", Instant.ofEpochSecond(peerHeardAt), peerConnected)));
    }

    @Test
    void aServerIsDeadOnlyIfTheDatabaseAndTheClusterHaveBothLostIt() {
        call(0, 0, true);
        assertThat(absences.lapsed(Set.of("peer"))).isEmpty();
        call(1, 0, false);
        assertThat(absences.lapsed(Set.of())).isEmpty();
        assertThat(absences.lapsed(Set.of("peer"))).containsExactly("peer");
    }

    @Test
    void oneThatMissesTenHeartbeatsHasLapsedThoughItAnswersItsPeers() {
        for (int second = 0; second < 10; second++) {
            call(second, 0, true);
            call(second, 0, true);
        }
        assertThat(absences.lapsed(Set.of())).isEmpty();
        call(10, 0, true);
        assertThat(absences.lapsed(Set.of())).containsExactly("peer");
        call(11, 11, true);
        assertThat(absences.lapsed(Set.of())).isEmpty();
    }

    @Test
    void anOutageOfTheDatabaseIsHeldAgainstNobody() {
        for (int i = 0; i < 100; i++) {
            call(0, 0, false);
        }
        call(3600, 0, false);
        assertThat(absences.lapsed(Set.of())).isEmpty();
    }

    @Test
    void onlyAServerOnTheRosterSaysWhoIsNot() {
        call(0, 0, true);
        assertThat(absences.isStruckOff("peer")).isFalse();
        assertThat(absences.isStruckOff("third")).isTrue();
        assertThat(absences.next(List.of()).isStruckOff("third")).isFalse();
    }
}

package dev.drover.server.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RanksTest {
    /** The order of all hosts serves while many have room, and the few that are left are ranked directly. */
    @Test
    void hostsFillInTheOrderOfTheirRankAndAFreedOneRegainsItsPlace() {
        int hosts = 3 * Ranks.FEW;
        Floor floor = new Floor(hosts, 1);
        String highestNumber = ",\"rank\":\"int(TARGET.number)\"";
        floor.job("ann", highestNumber, 1000);
        floor.job("ann", highestNumber, 10);
        floor.job("ann", highestNumber, 1000);
        floor.pass(20);
        for (int job = 2; job < hosts; job++) {
            floor.job("ann", highestNumber, 1000);
        }

        assertThat(floor.runs.stream().map(Floor.Run::host))
                .containsExactlyElementsOf(IntStream.concat(IntStream.of(0, 1, 2, 1), IntStream.range(3, hosts))
                        .mapToObj(place -> "h" + (hosts - place))
                        .toList());
    }
}

package dev.drover.server.lockspace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.api.lockspace.DiskHost;
import dev.drover.server.Given;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DiskPictureTest {
    private static final ReceivedScan SEEN = new ReceivedScan(
            new LockspaceNews.Scan(
                    "one",
                    1,
                    1000,
                    Stream.of("live", "fail", "dead", "free")
                            .map(state -> new DiskHost(1, "h", 1, state))
                            .toList()),
            Given.NOON);

    @Test
    void aScanStandsForAsLongAsItsOwnRenewalWould() {
        assertThat(DiskPicture.of(SEEN, null, 10, Given.NOON.plusSeconds(79)))
                .isEqualTo(new DiskPicture(SEEN.scan().hosts(), Given.NOON, null));
        DiskPicture old = DiskPicture.of(SEEN, null, 10, Given.NOON.plusSeconds(80));
        assertThat(old.hosts()).extracting(DiskHost::state).containsExactly("unknown", "unknown", "dead", "free");
        assertThat(old.staleReason()).contains("no member has read the disk lately");
    }

    @Test
    void theScanOfASilentHostShowsNobodyLive() {
        DiskPicture picture = DiskPicture.of(SEEN, "h is down", 10, Given.NOON);
        assertThat(picture.hosts()).extracting(DiskHost::state).doesNotContain("live");
        assertThat(picture.staleReason()).isEqualTo("h is down");
    }
}

package dev.drover.server.image;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ImageRepairTest {
    private static final List<ImagePeers.Holdings> SERVERS = List.of(
            new ImagePeers.Holdings("c", Set.of("x"), 0),
            new ImagePeers.Holdings("b", Set.of("x"), 0),
            new ImagePeers.Holdings("a", Set.of(), 100),
            new ImagePeers.Holdings("full", Set.of(), 99));

    @Test
    void oneHolderSendsAnImageToThoseThatLackItAndHaveRoom() {
        assertThat(ImageRepair.targets("b", "x", 100, SERVERS)).containsExactly("a");
        assertThat(ImageRepair.targets("c", "x", 100, SERVERS)).isEmpty();
        assertThat(ImageRepair.targets("a", "x", 100, SERVERS)).isEmpty();
    }

    @Test
    void nobodySendsWhatNobodyHas() {
        assertThat(SERVERS)
                .allMatch(server ->
                        ImageRepair.targets(server.server(), "y", 1, SERVERS).isEmpty());
    }
}

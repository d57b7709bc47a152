package dev.drover.agent.job.container;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Finding;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class ContainersTest {
    @Test
    void anApptainerThatFailsItsTrialIsNotOffered() throws InterruptedException {
        Path tmp = Path.of("/tmp");
        Containers containers = new Containers(Path.of("/bin/false"), tmp, new ContainerCache(tmp, tmp, 0));
        containers.tryOut(Path.of("/bin/true"));

        assertThat(containers.work()).isFalse();
        assertThat(containers.findings("h"))
                .singleElement()
                .extracting(Finding::found)
                .asString()
                .endsWith("it failed");
    }
}

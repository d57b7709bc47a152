package dev.drover.cli.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EnvironmentTest {
    @Test
    void aJobInheritsNoneOfDroversSecrets() {
        Map<String, String> shell = Map.of(
                "MODE",
                "fast",
                "DROVER_TOKEN",
                "drv_a",
                "DROVER_JOIN_TOKEN",
                "drj_a",
                "DROVER_DATABASE_URL",
                "postgresql://drover:password@db/drover");
        assertThat(new Environment(shell, Path.of("/")).inherited()).isEqualTo(Map.of("MODE", "fast"));
    }
}

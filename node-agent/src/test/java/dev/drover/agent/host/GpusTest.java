package dev.drover.agent.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GpusTest {
    @TempDir
    Path root;

    private Gpus.Cards cards() {
        return new Gpus(root, new Gpus.Given(null, List.of(), List.of(), null)).cards();
    }

    @ParameterizedTest
    @CsvSource({
        "NVIDIA A100-SXM4-40GB, a100",
        "Tesla V100-PCIE-32GB, v100",
        "Tesla T4, t4",
        "NVIDIA L40S, l40s",
        "NVIDIA H100 80GB HBM3, h100",
        "NVIDIA GH200 480GB, gh200",
        "NVIDIA RTX A6000, a6000",
        "NVIDIA GeForce RTX 3090, rtx3090",
        "NVIDIA RTX 6000 Ada Generation, rtx6000ada",
        "Unknown,"
    })
    void aModelHasAShortName(String model, String type) {
        assertThat(Gpus.typeOf(model)).isEqualTo(type);
    }

    @Test
    void onlyNumberedNodesAreGpus() throws IOException {
        for (String node : List.of("nvidia12", "nvidia2", "nvidiactl", "nvidia-uvm")) {
            Files.createDirectories(root.resolve("dev/" + node));
        }

        assertThat(cards().counts()).isEqualTo(Map.of("gpus", 2L));
        assertThat(cards().devicesOtherThan(List.of())).containsExactly("195:2", "195:12");
    }

    @Test
    void theDriversCardsAreNumberedByTheirBusAndDeniedByTheirMinor() throws IOException {
        describe("0000:86:00.0", "Tesla T4", 0);
        describe("0000:3b:00.0", "NVIDIA A100-PCIE-40GB", 2);
        describe("0000:5e:00.0", "Tesla T4", 1);
        Resources one = new Resources(Cpus.ONE, 0, 1);

        assertThat(cards().counts()).isEqualTo(Map.of("gpus", 3L, "gpu:a100", 1L, "gpu:t4", 2L));
        assertThat(cards().devicesOtherThan(List.of(0))).containsExactly("195:1", "195:0");
        assertThat(cards().choose(one.plus(Map.of("gpu:t4", 1L)), Set.of(1))).containsExactly(2);
        assertThat(cards().choose(one.plus(Map.of("gpus", 1L, "gpu:a100", 1L)), Set.of(1)))
                .containsExactly(0, 2);
        assertThatThrownBy(() -> cards().choose(one.plus(Map.of("gpu:a100", 1L)), Set.of(0)))
                .hasMessage("it needs 1 of the host's gpu:a100, which has 0 free");
    }

    private void describe(String address, String model, int minor) throws IOException {
        Files.writeString(
                Files.createDirectories(root.resolve("proc/driver/nvidia/gpus/" + address))
                        .resolve("information"),
                "Model: \t\t " + model + "\nIRQ:   \t\t 94\nDevice Minor: \t " + minor + "\n");
    }
}

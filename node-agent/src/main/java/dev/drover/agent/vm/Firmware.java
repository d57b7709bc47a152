package dev.drover.agent.vm;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.agent.work.Directories;
import dev.drover.protocol.Json;
import dev.drover.protocol.api.vm.HardwareSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;

/** The UEFI firmware that this host has, by the descriptions that its packages install for QEMU. */
record Firmware(Path code, Path variables) {
    private static final List<Path> DESCRIPTIONS =
            List.of(Path.of("/etc/qemu/firmware"), Path.of("/usr/share/qemu/firmware"));

    /** Variables that exist were made for firmware of their size. */
    static Firmware of(HardwareSpec hardware, Path kept) throws IOException {
        long size = kept.toFile().length();
        return all(hardware.secureBoot()).stream()
                .filter(firmware -> size == 0 || firmware.variables().toFile().length() == size)
                .findFirst()
                .orElseThrow(() -> new IOException("this host has no UEFI firmware"
                        + (size == 0 ? "" : " for variables of " + size + " bytes") + "; install the package ovmf"));
    }

    /** The best first. */
    static List<Firmware> all(boolean secureBoot) throws IOException {
        List<Firmware> found = new ArrayList<>();
        for (Path directory : DESCRIPTIONS) {
            for (Path file : new TreeSet<>(Directories.list(directory, "*.json"))) {
                JsonNode description = Json.MAPPER.readTree(Files.readAllBytes(file));
                JsonNode mapping = description.path("mapping");
                String features = description.path("features").toString();
                Firmware firmware = new Firmware(
                        Path.of(mapping.at("/executable/filename").asText()),
                        Path.of(mapping.at("/nvram-template/filename").asText()));
                if (description.path("targets").findValuesAsText("architecture").contains("x86_64")
                        && mapping.at("/nvram-template/format").asText().equals("raw")
                        && (secureBoot ? features.contains("enrolled-keys") : !features.contains("secure-boot"))
                        && Files.exists(firmware.code())) {
                    found.add(firmware);
                }
            }
        }
        return found;
    }
}

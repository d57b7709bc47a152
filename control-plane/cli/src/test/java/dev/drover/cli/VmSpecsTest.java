package dev.drover.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.protocol.Json;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class VmSpecsTest {
    private static final String KEY = "ssh-ed25519 AAAAC3Nz me@desk";

    @TempDir
    Path dir;

    static List<Path> cases() throws IOException, URISyntaxException {
        try (Stream<Path> files =
                Files.list(Path.of(VmSpecsTest.class.getResource("one").toURI()))) {
            return files.filter(file -> file.toString().endsWith(".tmpl"))
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void aTemplateReadsAsItsCaseExpects(Path template) throws IOException {
        JsonNode expected = Json.MAPPER.readTree(Path.of(template.toString().replaceFirst("tmpl$", "expect.json"))
                .toFile());

        Run run = Run.in(dir, "vm", "create", "--dry-run", "-o", "json", template.toString());

        if (expected.has("error_mentions")) {
            assertThat(run.status()).isEqualTo(1);
            assertThat(run.err().replace(template.toString(), ""))
                    .containsIgnoringCase(expected.get("error_mentions").asText());
            return;
        }
        assertThat(run.status()).as(run.err()).isZero();
        JsonNode specs = Json.MAPPER.readTree(run.out());
        JsonNode spec = specs.get(0);
        JsonNode found = Json.MAPPER.readTree(Json.write(Map.of(
                "name",
                spec.get("name"),
                "cpus",
                spec.get("cpus"),
                "vcpus",
                spec.get("vcpus"),
                "memory_bytes",
                spec.get("memoryBytes"),
                "images",
                spec.findValuesAsText("image"),
                "count",
                specs.size(),
                "held",
                spec.path("held").asBoolean())));
        expected.fieldNames()
                .forEachRemaining(key -> assertThat(found.get(key)).as(key).isEqualTo(expected.get(key)));
    }

    @Test
    void everyOptionReachesTheSpec() throws IOException {
        Files.writeString(dir.resolve("key"), "\uFEFF# mine\r\n" + KEY + "\r\n\r\n");
        Files.writeString(dir.resolve("data"), "#cloud-config\r\n");

        JsonNode spec = dryRun(
                        "--image a --datastore nfs --disk-size 2M --full-clone --data-disk 1M --swap 3M --network n=10.0.0.5"
                                + " --network m --nic-model e1000 --hostname h --ssh-key key --user-data data --context A=b=c --attribute X=y"
                                + " --requirements gpu --rank -RunningVms --placement pack --anti-affinity g --restart always --hold --vcpus 3")
                .get(0);

        assertThat(spec).isEqualTo(Json.MAPPER.readTree("""
        {"disks": [{"image": "a", "sizeBytes": 2097152, "fullClone": true}, {"sizeBytes": 1048576},
                   {"sizeBytes": 3145728, "swap": true}],
         "nics": [{"network": "n", "ip": "10.0.0.5", "model": "e1000"}, {"network": "m", "model": "e1000"}],
         "cloudInit": {"hostname": "h", "sshKeys": ["ssh-ed25519 AAAAC3Nz me@desk"], "userData": "#cloud-config\\n"},
         "context": {"A": "b=c"}, "attributes": {"X": "y"}, "requirements": "gpu", "rank": "-RunningVms", "vcpus": 3,
         "datastore": "nfs", "placement": "pack", "antiAffinity": "g", "restart": "always", "held": true}"""));
    }

    @Test
    void optionsBeatATemplateEvenWhereItWouldBeRefused() throws IOException {
        Files.writeString(dir.resolve("key"), KEY);
        Files.writeString(dir.resolve("t"), """
        MEMORY = 4G DISK = [ IMAGE = a ] NIC = [ MAC = 1 ] REQUIREMENTS = "CURRENT_VMS = 3"
        CONTEXT = [ SSH_PUBLIC_KEY = "other\n$USER[SSH_PUBLIC_KEY]", SET_HOSTNAME = old, WHO = $UNAME, DB = $DB ]""");

        JsonNode spec = dryRun(
                        "t --memory 2M --cpus 2 --network n --requirements true --ssh-key key --hostname h.lab --context who=me --attribute db=x --count 2")
                .get(1);

        assertThat(spec).isEqualTo(Json.MAPPER.readTree("""
        {"disks": [{"image": "a"}], "vcpus": 1, "cpus": 2, "memoryBytes": 2097152, "nics": [{"network": "n"}],
         "requirements": "true", "attributes": {"db": "x"},
         "context": {"SSH_PUBLIC_KEY": "other\\nssh-ed25519 AAAAC3Nz me@desk", "SET_HOSTNAME": "h-2.lab", "DB": "$DB",
                     "who": "me"}}"""));
    }

    @Test
    void aPrivateKeyIsNeverSent() throws IOException {
        Files.writeString(dir.resolve("key"), "-----BEGIN OPENSSH PRIVATE KEY-----\n");

        assertThat(Run.in(dir, "vm", "create", "--image", "a", "--ssh-key", "key")
                        .err())
                .contains("holds a private key", ".pub");
    }

    private JsonNode dryRun(String options) throws IOException {
        Run run = Run.in(dir, ("vm create --dry-run " + options).split(" ", -1));
        assertThat(run.err()).isEmpty();
        return Json.MAPPER.readTree(run.out());
    }
}

package dev.drover.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.protocol.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpecsTest {
    @TempDir
    Path dir;

    @Test
    void optionsBecomeTheSpecAndTheCommandIsUntouched() throws IOException {
        JsonNode spec = dryRun(
                        "job",
                        "submit",
                        "--name=a=b",
                        "--cpus",
                        ".5",
                        "--memory",
                        "1.5GiB",
                        "--walltime",
                        "1h30m",
                        "--array",
                        "1-9:2%3",
                        "--env",
                        "A=x=y",
                        "--env",
                        "B=",
                        "--hold",
                        "-ojson",
                        "--",
                        "écho",
                        "--help",
                        "",
                        "a b",
                        "--")
                .get(0);

        assertThat(spec).isEqualTo(Json.MAPPER.readTree("""
                {"command": ["écho", "--help", "", "a b", "--"], "name": "a=b", "cpus": 0.5, "memoryBytes": 1610612736,
                 "walltimeSeconds": 5400, "array": {"indices": "1-9:2", "maxRunning": 3}, "env": {"A": "x=y", "B": ""},
                 "held": true, "workDir": "DIR"}""".replace("DIR", dir.toString())));
    }

    @Test
    void aScriptSavedOnWindowsReadsAsACleanOne() throws IOException {
        Files.writeString(dir.resolve("a.sh"), "\uFEFF\r\n#!/bin/sh\r\necho é\r\n");
        Files.writeString(dir.resolve("b.sh"), "#!/bin/sh\r\necho é\r\n", UTF_16);

        for (String file : List.of("a.sh", "b.sh")) {
            JsonNode spec = dryRun("job", "submit", file, "one", "--cpus", "2", "--", "-x")
                    .get(0);
            assertThat(spec.get("script").asText()).isEqualTo("#!/bin/sh\necho é\n");
            assertThat(spec.get("args")).hasToString("[\"one\",\"-x\"]");
            assertThat(spec.get("name").asText()).isEqualTo(file);
        }
    }

    @Test
    void optionsBeatTheFile() throws IOException {
        Files.writeString(
                dir.resolve("spec"),
                "\uFEFF{\r\n\"command\": [\"x\"], \"cpus\": 4, \"gpus\": 1, \"workDir\": \"/w\", \"env\": {\"A\": \"1\", \"B\": \"1\"}}");

        assertThat(dryRun("job", "submit", "spec", "--cpus", "2", "--env", "B=2")
                        .get(0))
                .hasToString(
                        "{\"command\":[\"x\"],\"cpus\":2,\"gpus\":1,\"workDir\":\"/w\",\"env\":{\"A\":\"1\",\"B\":\"2\"}}");
    }

    @Test
    void aScriptMayStartWithABraceOrWriteDirectivesFurtherDown() throws IOException {
        Files.writeString(dir.resolve("a"), "{ echo; }\n#SBATCH -n 2\n");

        Run run = Run.in(dir, "job", "submit", "--dry-run", "a");
        assertThat(run.out()).contains("{ echo; }").doesNotContain("origin");
        assertThat(run.err()).contains("line 2: #SBATCH is ignored");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            `#!/bin/sh~~#PBS -X~true`              | line 3: Drover cannot honour -X
            `#!/bin/sh~#SBATCH --reboot~true`      | line 2: Drover cannot honour --reboot
            {"command": ["x"],~ "cpus": }        | line 2
            {"command": ["x"], "command": ["y"]} | given twice
            {"command": ["x"]} {}                | more follows
            [{"command": ["x"]}]                 | not one JSON object
            {"command": ["x", null]}             | null
            {"command": ["x"], "memory": 1}      | 'memory' is unknown
            {"command": ["x"], "gpus": -1}       | out of range
            ~~                                   | script is empty
            """)
    void aBadFileIsRefusedWithItsFault(String text, String message) throws IOException {
        Files.writeString(dir.resolve("job"), text.replace('~', '\n'));

        Run run = Run.in(dir, "job", "submit", "--dry-run", "job");

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err()).contains(message);
        assertThat(run.out()).isEmpty();
    }

    @Test
    void aProgramGivenAsAScriptPointsToTheDashes() throws IOException {
        Files.write(dir.resolve("a.out"), new byte[] {0x7f, 'E', 'L', 'F', 0});

        assertThat(Run.in(dir, "job", "submit", "a.out").err()).contains("not UTF-8 text", "put -- before");
    }

    @Test
    void aCountNumbersTheNames() throws IOException {
        JsonNode specs =
                dryRun("vm", "create", "--image", "debian", "--name", "web", "--count", "2", "--memory", "64M");

        assertThat(specs.findValuesAsText("name")).containsExactly("web-1", "web-2");
        assertThat(specs.get(1))
                .hasToString("{\"disks\":[{\"image\":\"debian\"}],\"name\":\"web-2\",\"memoryBytes\":67108864}");
    }

    private JsonNode dryRun(String... words) throws IOException {
        List<String> line = new ArrayList<>(List.of(words));
        line.add(2, "--dry-run");
        Run run = Run.in(dir, line.toArray(String[]::new));
        assertThat(run.err()).isEmpty();
        return Json.MAPPER.readTree(run.out());
    }
}

package dev.drover.protocol.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Json;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Resources;
import dev.drover.protocol.api.job.ArrayIndices;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.request.RequestReader;
import dev.drover.protocol.api.vm.VmSpec;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestReaderTest {
    private static JobSpec job(String json) {
        return RequestReader.read(json.getBytes(UTF_8), JobSpec.class).checked();
    }

    @Test
    void readsAFileAsWindowsSavesIt() {
        JobSpec spec = job("\uFEFF{\r\n\"command\": [\"echo\", \"é\"],\r\n\r\n\"cpus\": 0.25}\r\n");
        assertThat(spec.command()).containsExactly("echo", "é");
        assertThat(spec.needs()).isEqualTo(new Resources(new Cpus(250), 0, 0));
    }

    @Test
    void writesWholeCpusWithoutAFraction() {
        assertThat(Json.write(job("{\"command\":[\"x\"],\"cpus\":40.0}"))).contains("\"cpus\":40,");
    }

    @Test
    void anAbsurdExponentCostsNothing() {
        assertThat(job("{\"command\":[\"x\"],\"cpus\":1e-999999999}").cpus()).isEqualTo(new Cpus(1));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                                                       | malformed-json | empty
            null                                                     | malformed-json | not an object
            {"command":["x"]                                         | malformed-json | line 1
            {"command":["x"]} {}                                     | malformed-json | Trailing
            {"command":["x"],"command":["y"]}                        | malformed-json | command
            {"command":["x"],"cpu":1}                                | unknown-field  | 'cpu'
            {"command":["x"],"array":{"indices":"1","max":1}}        | unknown-field  | 'array.max'
            {}                                                       | invalid-value  | neither command nor script
            {"command":[]}                                           | invalid-value  | no program
            {"command":"ls -l"}                                      | invalid-value  | an array
            {"command":["x",1]}                                      | invalid-value  | a string
            {"command":["x",null]}                                   | invalid-value  | null
            {"command":["x\\u0000"]}                                 | invalid-value  | NUL
            {"command":["x"],"cpus":0}                               | invalid-value  | cpus
            {"command":["x"],"cpus":1e999999999}                     | invalid-value  | cpus
            {"command":["x"],"memoryBytes":-1}                       | invalid-value  | memoryBytes
            {"command":["x"],"memoryBytes":1.5}                      | invalid-value  | whole number
            {"command":["x"],"memoryBytes":"1G"}                     | invalid-value  | whole number
            {"command":["x"],"memoryBytes":99999999999999999999}     | invalid-value  | memoryBytes
            {"command":["x"],"held":"yes"}                           | invalid-value  | true or false
            {"command":["x"],"name":"a\\nb"}                         | invalid-value  | control character
            {"command":["x"],"env":{"A=B":"c"}}                      | invalid-value  | A=B
            {"command":["x"],"env":{"DROVER_TOKEN":"c"}}             | invalid-value  | DROVER_TOKEN
            {"command":["x"],"workDir":"here"}                       | invalid-value  | absolute
            {"command":["x"],"name":".."}                            | invalid-value  | URL
            {"script":"x","array":{"indices":"1-2"},"stdout":"%%a"}  | invalid-value  | overwrite
            {"command":["x"],"array":{}}                             | invalid-value  | indices
            {"command":["x"],"array":{"indices":"5-1"}}              | invalid-value  | do not rise
            {"command":["x"],"array":{"indices":"0-1000000"}}        | invalid-value  | 1000000 members
            {"command":["x"],"array":{"indices":"1","maxRunning":0}} | invalid-value  | maxRunning
            """)
    void refusesByName(String json, String code, String cause) {
        assertThatThrownBy(() -> job(json)).isInstanceOfSatisfying(RefusedException.class, refused -> {
            assertThat(refused.refusal().code().wireName()).isEqualTo(code);
            assertThat(refused.refusal().detail()).contains(cause);
        });
    }

    @Test
    void refusesDeepNesting() {
        assertThatThrownBy(() -> job("{\"env\":" + "[".repeat(100_000)))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("nesting");
    }

    @Test
    void anIndexNamedTwiceCountsOnce() {
        assertThat(ArrayIndices.parse("20, 1-9:2,3-4").from(0)).containsExactly(1, 3, 4, 5, 7, 9, 20);
        assertThat(ArrayIndices.parse("20, 1-9:2,3-4").size()).isEqualTo(7);
        assertThat(ArrayIndices.parse("1-10000000:999999999").from(2)).isEmpty();
    }

    @Test
    void highIndicesTakeNoMoreMemoryThanLowOnes() {
        assertThat(Stream.generate(() -> ArrayIndices.parse("10000000"))
                        .limit(100_000)
                        .toList())
                .allMatch(indices -> indices.contains(10_000_000) && indices.size() == 1);
    }

    @Test
    void aScriptWithOnlyCarriageReturnsHasLines() {
        assertThat(job("{\"script\":\"#!/bin/sh\\rexit 3\\r\"}").script()).isEqualTo("#!/bin/sh\nexit 3\n");
    }

    @Test
    void aVmGetsAProcessorForEachCpuThatItReserves() {
        VmSpec spec = RequestReader.read("{\"cpus\":1.5,\"disks\":[{\"image\":\"a\"}]}".getBytes(UTF_8), VmSpec.class)
                .checked();
        assertThat(spec.vcpus()).isEqualTo(2);
        assertThat(spec.memoryBytes()).isEqualTo(512L << 20);
    }
}

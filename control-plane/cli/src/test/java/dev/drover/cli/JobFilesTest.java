package dev.drover.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.protocol.Json;
import dev.drover.protocol.RawBytes;
import dev.drover.protocol.Resources;
import dev.drover.protocol.api.job.ArrayIndices;
import dev.drover.protocol.api.job.BatchSystem;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.Tasks;
import dev.drover.protocol.api.request.RequestReader;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Torque's, Slurm's and HTCondor's job files, as a dry run reads them. The cases' expectations are model-labelled. */
class JobFilesTest {
    @TempDir
    Path dir;

    static List<Path> cases() throws Exception {
        List<Path> all = new ArrayList<>();
        for (String system : List.of("pbs", "slurm", "condor")) {
            try (Stream<Path> files = Files.list(
                    Path.of(JobFilesTest.class.getResource("cases/" + system).toURI()))) {
                files.filter(file ->
                                Files.isRegularFile(file) && !file.toString().endsWith(".json"))
                        .sorted()
                        .forEach(all::add);
            }
        }
        assertThat(all).hasSize(53);
        return all;
    }

    /** The file's name gives nothing away. */
    private Run submit(String text, String... options) throws IOException {
        Files.write(dir.resolve("job"), RawBytes.encode(text));
        return Run.in(
                dir,
                Stream.concat(Stream.of("job", "submit", "--dry-run", "job"), Stream.of(options))
                        .toArray(String[]::new));
    }

    private static JsonNode specs(Run run) throws IOException {
        assertThat(run.status()).as(run.err()).isZero();
        return Json.MAPPER.readTree(run.out());
    }

    @ParameterizedTest
    @MethodSource("cases")
    void eachCaseReadsAsItsSystemReadsItHoweverItWasSaved(Path file) throws IOException {
        JsonNode expected = Json.MAPPER.readTree(
                file.resolveSibling(file.getFileName().toString().replaceFirst("\\.\\w+$", ".expect.json"))
                        .toFile());
        // What the cases match with their patterns.
        Files.createDirectories(dir.resolve("plots/north"));
        Files.createDirectories(dir.resolve("plots/south"));
        String text = RawBytes.decode(Files.readAllBytes(file));
        String clean = text.replace("\uFEFF", "").replace("\r", "");
        for (String saved : List.of(
                text,
                "\uFEFF" + clean.replace("\n", "\r\n"),
                clean.replace("\n", " \t\n"),
                clean.replace("#PBS ", "#PBS\t")
                        .replace("#SBATCH ", "#SBATCH\t")
                        .replace(" = ", "\t=\t"),
                clean.replaceFirst("\n", "\n\n# Zoë’s café, 東京\n").replace("\\\n\n", "\\\n"),
                clean.replace("walltime=", "WallTime=")
                        .replace("request_", "REQUEST_")
                        .replace("--mem", "--Mem"))) {
            Run run = submit(saved);
            if (expected.has("error_mentions")) {
                assertThat(run.status()).isEqualTo(1);
                assertThat(run.err())
                        .containsIgnoringCase(expected.get("error_mentions").asText());
                continue;
            }
            JsonNode found = Json.MAPPER.readTree(Json.write(summary(specs(run))));
            expected.properties()
                    .forEach(key -> assertThat(found.get(key.getKey()))
                            .as("%s of%n%s", key.getKey(), saved)
                            .isEqualTo(key.getValue()));
        }
    }

    private static Map<String, Object> summary(JsonNode specs) {
        JobSpec first = Json.MAPPER.convertValue(specs.get(0), JobSpec.class);
        Map<String, Object> keys = new HashMap<>();
        Map.of(
                        "name",
                        "name",
                        "queue",
                        "queue",
                        "walltime_seconds",
                        "walltimeSeconds",
                        "nodes",
                        "nodes",
                        "cpus",
                        "cpus",
                        "gpus",
                        "gpus",
                        "memory_bytes",
                        "memoryBytes",
                        "env",
                        "env",
                        "stdout",
                        "stdout",
                        "stderr",
                        "stderr")
                .forEach((key, field) -> keys.put(key, specs.get(0).get(field)));
        keys.put("held", first.held());
        Tasks tasks = first.tasks();
        if (tasks != null && first.origin().system() == BatchSystem.TORQUE) {
            // The cases count chunks as nodes.
            keys.put("nodes", tasks.count());
        } else if (tasks != null) {
            // And Slurm's tasks as spread over the least number of hosts.
            Resources each = tasks.needs(first.needs(), (tasks.count() + first.nodeCount() - 1) / first.nodeCount(), 1);
            keys.putAll(Map.of("cpus", each.cpus(), "memory_bytes", each.memoryBytes(), "gpus", each.gpus()));
        }
        keys.put("transfer_outputs", specs.get(0).path("transfer").get("outputs"));
        keys.put(
                "args",
                first.command() == null
                        ? first.args()
                        : first.command().subList(1, first.command().size()));
        keys.put(
                "count",
                specs.valueStream()
                        .mapToInt(spec -> spec.has("array")
                                ? ArrayIndices.parse(spec.at("/array/indices").asText())
                                        .size()
                                : 1)
                        .sum());
        keys.put(
                "array_indices",
                first.array() == null ? null : first.array().indices().from(0).toArray());
        return keys;
    }

    /** A tilde stands for a line end. */
    private static String file(String lines) {
        return (lines.startsWith("#") ? "#!/bin/sh\n" + lines + "\ntrue\n" : "executable = /bin/echo\n" + lines + "\n")
                .replace('~', '\n');
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            `#PBS -l nodes=4:ppn=2,mem=8gb` => /0/memoryBytes => 2147483648
            `#PBS -l vmem=900M,walltime=30` => /0/memoryBytes => 943718400
            `#PBS -l mem=1024` => /0/memoryBytes => 1024
            `#PBS -l nodes=a:ppn=2+b:ppn=2` => /0/requirements => stringListIMember(TARGET.Machine, "a,b")
            `#PBS -l walltime=1:00 \\~ -N next` => /0/name => next
            `#PBS -W depend=afterok:4.head.example:5[],afterany:6` => /0/dependencies/1/job => 5
            `#PBS -v "A='x,y',B=2"` => /0/env/A => x,y
            `#PBS -o login1:/logs/ -j oe -r n` => /0/stdout => /logs/
            `#PBS -J 1-9:2` => /0/array/indices => 1-9:2
            `#PBS -l select=2:ncpus=8:mpiprocs=2:ompthreads=4` => /0/origin/tasks => 4
            `#PBS -l select=2:ncpus=8:mpiprocs=2:ompthreads=4` => /0/env/OMP_NUM_THREADS => 4
            `#PBS -l select=1:ompthreads=4 -v OMP_NUM_THREADS=3` => /0/env/OMP_NUM_THREADS => 3
            arguments = $(ItemIndex)$(Item)$(Process)~queue in [2:] (a b c) => /0/command/1 => 2c0
            `#PBS -a 203001312230` => /0/rerunnable => true
            `#SBATCH -t 1-6` => /0/walltimeSeconds => 108000
            `#SBATCH -t 0:01` => /0/walltimeSeconds => 60
            `#SBATCH --part=big -o=x` => /0/stdout => =x
            `#SBATCH -N 2-4 -n 5 -c 2` => /0/tasks/maxNodes => 4
            `#SBATCH -n 20 --mem=1G` => /0/tasks/memoryEach => false
            `#SBATCH -n 20 --mem-per-cpu=1G -c 2` => /0/memoryBytes => 2147483648
            `#SBATCH -N 1 -n 20` => /0/cpus => 20
            `#SBATCH --gpus=2 --ntasks-per-gpu=3` => /0/origin/tasks => 6
            `#SBATCH -n 4 --ntasks-per-gpu=2` => /0/gpus => 2
            `#SBATCH --signal=B:USR2@30` => /0/signal/to => script
            `#SBATCH --signal=10` => /0/signal/beforeSeconds => 60
            `#SBATCH -d aftercorr:4,afterok:5_3,singleton` => /0/dependencies/1/job => 5.3
            `#SBATCH --gres=tmpspace:10G,gpu:2` => /0/gpus => 2
            `#PBS -l nodes=112:ppn=1` => /0/tasks/count => 112
            `#PBS -l select=4:ncpus=1,place=pack` => /0/tasks/maxNodes => 1
            `#PBS -l select=4:ncpus=1,place=scatter:excl` => /0/nodes => 4
            `#PBS -l select=4:ncpus=1,place=scatter:excl` => /0/exclusive => true
            `#PBS -W group_list=geo@head ; a comment` => /0/group => geo
            `#PBS -v '' -N none` => /0/name => none
            on_exit_remove = ExitCode == 0~queue => /0/onExitRemove => ExitCode == 0
            log = /l/$(Process).log~queue 2 => /0/array/variations/1/eventLog => /l/1.log
            `#SBATCH -N 2 --gpus=v100:4` => /0/gpus => 2
            `#SBATCH --mem=1K` => /0/memoryBytes => 1048576
            `#SBATCH -w n[08-10]` => /0/nodes => 3
            `#SBATCH -J mine~#PBS -N theirs -q batch` => /0/queue => batch
            `#SBATCH -J mine~#PBS -N theirs` => /0/name => mine
            `#SBATCH -a 0-20:8` => /0/origin/env/SLURM_ARRAY_TASK_MAX => 16
            x = a~x = $(x) b~arguments = $(x)~queue => /0/command/2 => b
            n = $(Process) + 1~output = o$INT(n,%03d)~queue 2 => /0/array/variations/1/stdout => o002
            output = $Fn(f).$(Cluster)~queue f in (d/a.txt) => /0/stdout => a.$(Cluster)
            queue arguments from [1:] (~a~b c~) => /0/command/2 => c
            arguments = $(Item)~queue matching files j*b => /0/command/1 => job
            arguments = $(Item)~queue matching dirs /u[s]r => /0/command/1 => /usr/
            arguments = $(Item)~queue matching /u[s]r/ => /0/command/1 => /usr/
            if defined x~request_cpus = 2~elif 1 < 2~request_cpus = 3~else~request_cpus = 4~endif~queue => /0/cpus => 3
            queue 2~request_cpus = 2~queue 3 => /1/array/indices => 2-4
            environment = A=1;B=two words~queue => /0/env/B => two words
            transfer_input_files = /a, /d/~queue => /0/transfer/inputs/2/path => /d/
            +JobFlavour = "longlunch"~queue => /0/walltimeSeconds => 7200
            """)
    void followsEachSystemsOwnRules(String lines, String field, String value) throws IOException {
        assertThat(specs(submit(file(lines))).at(field).asText()).isEqualTo(value);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            `#PBS -m e -M <you>` => 0 => line 2: -M is not a list of up to 10 mail addresses
            `#PBS -N a~set -e~#PBS -h` => 0 => line 4: #PBS is ignored: it follows the first command
            `#SBATCH -J a~ #SBATCH -H` => 0 => line 3: #SBATCH is ignored: it is indented
            `#SBATCH --mail-type=END,STAGE_OUT` => 0 => line 2: --mail-type STAGE_OUT is ignored
            request_disk = 2 * DiskUsage~queue => 0 => line 2: request_disk is ignored
            reqest_cpus = 2~queue => 0 => line 2: reqest_cpus is ignored
            queue~hold = true => 0 => line 3: hold is ignored
            `#PBS -l walltime=1-12:00:00` => 1 => line 2: walltime cannot be
            `#PBS -l nodes=1:ppn=2:mem=1gb` => 1 => mem cannot stand inside nodes
            `#PBS -l nodes=1,ncpus=2` => 1 => ncpus cannot go with nodes
            `#PBS -l nodes=1:ppn=2+1:ppn=4` => 1 => all alike
            `#PBS -W stagein=a@b:c` => 1 => line 2: Drover cannot honour -W stagein
            `#PBS -N "open` => 1 => quote
            `#SBATCH --mem=1G --mem-per-cpu=1G` => 1 => --mem-per-cpu cannot go with --mem
            `#SBATCH --cpus=2` => 1 => could be
            `#SBATCH -d after:4+10` => 1 => line 2: Drover cannot honour --dependency
            `#PBS -l fpga=1` => 0 => fpga is ignored unless the cluster has a resource of that name
            `#PBS -l waltime=1:00:00` => 1 => Did you mean
            request_cpu = 2~queue => 1 => Did you mean request_cpus
            on_exit_hold = DiskUsage > 5~queue => 1 => It reads diskusage
            universe = java~queue => 1 => line 2: Drover cannot honour universe
            periodic_remove = time() > 5~queue => 1 => line 2: Drover cannot honour periodic_remove
            request_memory = 1 GiB~queue => 1 => request_memory cannot be
            arguments = "'open"~queue => 1 => quote
            arguments = $$(Memory)~queue => 1 => matched machine
            a = $(b)~b = $(a)~arguments = $(a)~queue => 1 => form a loop
            queue 1000000000000 => 1 => from 0 to 100000
            queue 60000 x in (a b) => 1 => over 100000 jobs
            include : job~queue => 1 => form a loop
            queue x from /dev/zero => 1 => not a regular file
            """)
    void whatIsNotHonouredIsNamedWithItsLine(String lines, int status, String message) throws IOException {
        Run run = submit(file(lines));
        assertThat(run.err()).contains(message);
        assertThat(run.status()).isEqualTo(status);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            `#SBATCH --nope~#SBATCH -J fine~#SBATCH -t soon~#SBATCH --mem=lots~#SBATCH -c x` => 2 4 5 6
            `#PBS stray~#PBS -l walltime=x,mem=y~#PBS -r maybe` => 2 3 3 4
            universe = grid~periodic_hold = a > 1~request_cpus = x~nonsense~queue 50 => 2 3 4 5
            """)
    void aRefusalNamesEveryLine(String lines, String numbers) throws IOException {
        Run run = submit(file(lines));
        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err().lines().map(line -> line.replaceFirst("drover: job, line (\\d+): .*", "$1")))
                .containsExactly(numbers.split(" "));
    }

    @Test
    void aScriptKeepsBytesThatAreNoUtf8() throws IOException {
        byte[] script = "#!/bin/sh\n#SBATCH -J a\necho caf\u00e9\n".getBytes(StandardCharsets.ISO_8859_1);
        assertThat(RawBytes.encode(
                        specs(submit(RawBytes.decode(script))).at("/0/script").asText()))
                .isEqualTo(script);
    }

    @Test
    void anOptionsSizeIsForEachHostAlsoOverTasks() throws IOException {
        JsonNode spec = specs(submit(file("#SBATCH -n 6 --mem-per-cpu=1M"), "--nodes", "2"))
                .get(0);
        assertThat(spec.has("tasks") + " " + spec.get("cpus") + " " + spec.get("memoryBytes"))
                .isEqualTo("false 3 3145728");
    }

    @Test
    void optionsBeatTheFileInEveryMember() throws IOException {
        JsonNode spec = specs(submit(file("#PBS -N a -l nodes=1:ppn=2 -v A=1,B=2"), "--cpus", "3", "--env", "A=9"))
                .get(0);
        assertThat(spec.get("cpus") + " " + spec.get("env") + " " + spec.has("workDir"))
                .isEqualTo("3 {\"A\":\"9\",\"B\":\"2\"} false");
        assertThat(specs(submit(file("environment = A=$(Process)~queue 2"), "--env", "A=9"))
                        .at("/0/array")
                        .has("variations"))
                .isFalse();
        assertThat(specs(submit(file("#PBS -n"), "--format", "script")).get(0).has("origin"))
                .isFalse();
    }

    @Test
    void aLargeClusterIsSplitIntoArraysThatFit() throws IOException {
        JsonNode specs = specs(submit(file("arguments = $(Process)~output = run_$(Process).out~queue 5000")));
        assertThat(specs.size()).isGreaterThan(1);
        assertThat(specs).allMatch(spec -> spec.toString().length() < RequestReader.MOST_ARRAY_BYTES);
        assertThat(summary(specs)).containsEntry("count", 5000);
    }

    @Test
    void aRequirementCostsOnceHoweverManyJobsHaveIt() throws IOException {
        String requirement = "Memory > 1" + " && Arch == \"X86_64\"".repeat(50);
        JsonNode specs = specs(submit(file("requirements = " + requirement + "~queue 12000")));
        assertThat(specs.at("/0/requirements").asText()).isEqualTo(requirement);
        assertThat(specs.at("/0/array/indices").asText()).isEqualTo("0-11999");
    }

    @Test
    void aSubmitFileMayNameItsInterpreter() throws IOException {
        assertThat(specs(submit("#!/usr/bin/env condor_submit\n" + file("queue")))
                        .at("/0/command/0")
                        .asText())
                .isEqualTo("/bin/echo");
    }

    @Test
    void whatWouldExplodeIsRefused() throws IOException {
        assertThat(submit(file("x = aaaaaaaa" + "~x = $(x)$(x)".repeat(60) + "~queue"))
                        .err())
                .contains("longer than");
        String doubling = IntStream.range(0, 50)
                .mapToObj(i -> "m" + i + " = $(m" + (i + 1) + ")$(m" + (i + 1) + ")~")
                .collect(Collectors.joining());
        assertThat(submit(file(doubling + "arguments = $(m0)~queue")).err()).contains("too much work");
        try (RandomAccessFile huge = new RandomAccessFile(dir.resolve("huge").toFile(), "rw")) {
            huge.setLength(1L << 30);
        }
        assertThat(Run.in(dir, "job", "submit", "--dry-run", "huge").err()).contains("is over 1 MiB");
    }

    @Test
    void damagedFilesAreOnlyEverAcceptedOrRefusedInWords() throws Exception {
        List<String> pieces = List.of(
                "$(",
                ")",
                "\"",
                "'",
                "\\",
                "\n",
                "=",
                ":",
                ",",
                "%",
                "-",
                " ",
                "#",
                "[",
                "]",
                "+",
                "99999999999999999999",
                "0",
                "\u2013",
                "é",
                "\ud83d\ude00",
                "\t",
                "$INT(",
                "$Fpq(",
                "$CHOICE(",
                "\nqueue ",
                " from ",
                " in ",
                " matching ",
                "\nif ",
                "\nendif\n",
                "\n#PBS -",
                "\n#SBATCH -",
                "\n#PBS -l select=",
                "\n#PBS -W depend=",
                "\n#PBS -a ",
                "\n#SBATCH -w ",
                "\n#SBATCH --signal=",
                "\n#SBATCH -d ",
                "\n#SBATCH --gres=",
                "\n#PBS -l place=",
                "\non_exit_hold = ",
                "\n#SBATCH -b ",
                "\n#SBATCH -C ",
                "\ngetenv = ",
                "\nrequirements = ",
                "\ntransfer_output_remaps = ",
                "\ntransfer_input_files = ",
                " @=",
                "1e99",
                ".");
        Random random = new Random(8);
        List<Path> cases = cases();
        int accepted = 0;
        for (int round = 0; round < 6000; round++) {
            StringBuilder text =
                    new StringBuilder(RawBytes.decode(Files.readAllBytes(cases.get(random.nextInt(cases.size())))));
            for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
                int at = text.offsetByCodePoints(0, random.nextInt(text.codePointCount(0, text.length()) - 3));
                text.replace(
                        at, text.offsetByCodePoints(at, random.nextInt(3)), pieces.get(random.nextInt(pieces.size())));
            }
            Run run;
            try {
                run = submit(text.toString());
            } catch (RuntimeException e) {
                throw new AssertionError(text.toString(), e);
            }
            accepted += run.status() == 0 ? 1 : 0;
            assertThat(run.status() == 0
                            || (run.status() == 1
                                    && run.out().isEmpty()
                                    && run.err().matches("(?s)drover: .{20,}")))
                    .as("%s%n%s", text, run)
                    .isTrue();
        }
        assertThat(accepted).isBetween(1000, 5000);
    }

    @Test
    void qsubTellsAnAbsentClusterFromABadValue() throws IOException {
        Files.writeString(dir.resolve("job.pbs"), "true\n");

        assertThat(Run.in(dir, "qsub", "-l", "software=matlab", "job.pbs").status())
                .isEqualTo(3);
        assertThat(Run.in(dir, "qsub", "-l", "walltime=soon", "job.pbs").status())
                .isEqualTo(168);
    }
}

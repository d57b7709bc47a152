package dev.drover.agent.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report.JobEnd;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a job is given, and how its end is reported. */
class RunningTest {
    @TempDir
    Path directory;

    private Rig rig;

    @BeforeEach
    void open() throws Exception {
        rig = new Rig(directory, true);
    }

    @AfterEach
    void close() throws Exception {
        rig.close();
    }

    @Test
    void bothStreamsGoToOneLogAndTheStatusIsKept() throws Exception {
        Attempt job = rig.start("script", "echo out; echo err >&2; exit 3");

        assertThat(rig.output(job)).isEqualTo("out\nerr\n");
        assertThat(rig.end(job))
                .extracting(JobEnd::exitCode, JobEnd::signal, JobEnd::failure)
                .containsExactly(3, null, null);
        assertThat(rig.report(job, report -> report.end() != null).startedAt())
                .isBeforeOrEqualTo(rig.end(job).at());
    }

    @Test
    void argumentsArriveUnchanged() throws Exception {
        Attempt job = rig.start("command", List.of("printf", "[%s]", "a b", "", "\"'$HOME`x`", "é日本😀", "x\ny=z"));

        assertThat(rig.output(job)).isEqualTo("[a b][][\"'$HOME`x`][é日本😀][x\ny=z]");
    }

    @Test
    void theEnvironmentIsClean() throws Exception {
        Attempt member = new Attempt(Workload.job("41.3"), 1, 1, 1);
        rig.runner.obey(
                rig.order(member, Rig.ME, "command", List.of("env"), "env", Map.of("A", "é=1", "DROVER_JOB_ID", "7")));

        List<String> variables = rig.output(member).lines().toList();
        assertThat(variables)
                .contains(
                        "A=é=1",
                        "DROVER_JOB_ID=41.3",
                        "DROVER_ARRAY_INDEX=3",
                        "USER=" + Rig.ME,
                        "CUDA_VISIBLE_DEVICES=");
        assertThat(variables)
                .filteredOn(line -> !line.contains("_MCA_"))
                .map(line -> line.substring(0, line.indexOf('=')))
                .containsExactlyInAnyOrder(
                        "A",
                        "CUDA_DEVICE_ORDER",
                        "CUDA_VISIBLE_DEVICES",
                        "DROVER_ARRAY_INDEX",
                        "DROVER_CPUS",
                        "DROVER_JOB_ID",
                        "DROVER_NODEFILE",
                        "DROVER_NODES",
                        "HOME",
                        "LOGNAME",
                        "PATH",
                        "TMPDIR",
                        "USER");
    }

    @Test
    void theHostsVariablesYieldToTheJobsOwn() throws Exception {
        rig.environment = Map.of("A", "host", "B", "host");
        rig.restart();

        assertThat(rig.output(rig.start("script", "echo $A $B", "env", Map.of("B", "job"))))
                .isEqualTo("host job\n");
    }

    @Test
    void signalsAndDescriptorsAreNotInherited() throws Exception {
        Attempt signals = rig.start("command", List.of("grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"));
        Attempt descriptors = rig.start("command", List.of("sh", "-c", "ls /proc/$$/fd; readlink /proc/$$/fd/0"));

        assertThat(rig.output(signals)).matches("SigBlk:\t0+\nSigIgn:\t0+\n");
        assertThat(rig.output(descriptors)).isEqualTo("0\n1\n2\n/dev/null\n");
    }

    @Test
    void aScriptSavedOnWindowsRunsByItsFirstLine() throws Exception {
        Attempt job = rig.start(
                "script", "\uFEFF#! /bin/sh -e\r\necho \"$1\"\r\nfalse\r\necho no\r\n", "args", List.of("a b"));

        assertThat(rig.output(job)).isEqualTo("a b\n");
        assertThat(rig.tmp).isEmptyDirectory();
    }

    @Test
    void aSignalIsReportedAsAShellWould() {
        assertThat(rig.end(rig.start("script", "kill -USR1 $$")))
                .extracting(JobEnd::exitCode, JobEnd::signal)
                .containsExactly(138, 10);
    }

    @ParameterizedTest
    @CsvSource({
        "no-such-program, 127, program not found: no-such-program",
        "/no/such/é, 127, program not found: /no/such/é",
        "/etc/passwd, 126, cannot execute /etc/passwd: Permission denied"
    })
    void aProgramThatCannotRunIsNamed(String program, int exitCode, String failure) {
        assertThat(rig.end(rig.start("command", List.of(program))))
                .extracting(JobEnd::exitCode, JobEnd::failure, JobEnd::hostFault)
                .containsExactly(exitCode, failure, null);
    }

    @ParameterizedTest
    @ValueSource(strings = {"workDir", "stdout", "stderr"})
    void aBadPathIsNamed(String field) {
        JobEnd end = rig.end(rig.start("script", "true", field, "/no/such/place"));

        assertThat(end.exitCode()).isNull();
        assertThat(end.hostFault()).isNull();
        assertThat(end.failure()).contains("/no/such/place");
    }

    @Test
    void textCannotAddAFieldToThePlan() {
        assertThat(rig.end(rig.start("command", List.of("true\0owner=root"))).failure())
                .contains("NUL");
    }

    @Test
    void namedOutputsCanBeReadAfterTheJobIsForgotten() throws Exception {
        Attempt job = new Attempt(Workload.job("41.3"), 1, 1, 1);
        rig.runner.obey(rig.order(
                job, Rig.ME, "script", "echo out; echo err >&2", "stdout", "%j-%a-%%.out", "stderr", "é.err"));
        rig.end(job);
        rig.runner.obey(new Order.Forget(job));
        rig.restart();

        assertThat(rig.work.resolve("41.3-3-%.out")).hasContent("out");
        assertThat(rig.log(job, false)).isEqualTo("out\n");
        assertThat(rig.log(job, true)).isEqualTo("err\n");
    }

    @Test
    void tmpdirIsPrivateAndRemovedWithoutFollowingLinks() throws Exception {
        Path kept = Files.createFile(rig.work.resolve("kept"));
        Attempt job = rig.start(
                "script",
                "stat -c %a $TMPDIR; mkdir -p $TMPDIR/a/b; ln -s $PWD $TMPDIR/a/b/link; chmod 0 $TMPDIR/a/b $TMPDIR/a");

        assertThat(rig.output(job)).isEqualTo("700\n");
        assertThat(rig.tmp).isEmptyDirectory();
        assertThat(kept).exists();
    }

    @Test
    void anotherAccountNeedsARootAgentAndHasOnlyItsOwnRights() throws Exception {
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        Files.setPosixFilePermissions(rig.tmp, PosixFilePermissions.fromString("rwxrwxrwx"));
        Attempt job = rig.next();
        if (!Rig.ME.equals("root")) {
            rig.runner.obey(rig.order(job, "root", "script", "true"));
            assertThat(rig.end(job).failure()).contains("cannot run as root", "not root");
            return;
        }
        rig.runner.obey(
                rig.order(job, "nobody", "script", "id -un; id -G | grep -cw 0 >> /dev/stdout", "workDir", "/"));
        assertThat(rig.output(job)).isEqualTo("nobody\n0\n");

        Path secret = Files.writeString(rig.work.resolve("secret"), "root's");
        Files.setPosixFilePermissions(secret, PosixFilePermissions.fromString("rw-------"));
        Attempt writer = rig.next();
        rig.runner.obey(rig.order(writer, "nobody", "script", "true", "workDir", "/", "stdout", secret.toString()));
        assertThat(rig.end(writer).failure()).contains("Permission denied");

        Attempt reader = rig.next();
        Path out = rig.tmp.resolve("out");
        rig.runner.obey(rig.order(reader, "nobody", "script", "echo mine", "workDir", "/", "stdout", out.toString()));
        assertThat(rig.output(reader)).isEqualTo("mine\n");
        Files.delete(out);
        Files.createSymbolicLink(out, secret);
        assertThatThrownBy(() -> rig.log(reader)).hasMessageContaining("Permission denied");
    }

    @Test
    void anUnknownAccountIsNamed() {
        Attempt job = rig.next();
        rig.runner.obey(rig.order(job, "no-such-account", "script", "true"));

        assertThat(rig.end(job).failure()).isEqualTo("cannot run as no-such-account: this host has no such account");
        assertThat(rig.end(job).hostFault()).isNull();
    }

    @Test
    void theClustersRetentionRemovesOnlyTheOutputOfJobsThatAreOver() throws Exception {
        Attempt over = rig.start("script", "echo old");
        assertThat(rig.output(over)).isEqualTo("old\n");
        Attempt unreported = rig.start("script", "echo kept");
        assertThat(rig.output(unreported)).isEqualTo("kept\n");
        rig.runner.obey(new Order.Forget(over));

        await().untilAsserted(() -> {
            rig.runner.retain(Duration.ZERO);
            assertThatThrownBy(() ->
                            rig.runner.log(over, false).open().orElseThrow().close())
                    .hasMessageContaining("no longer keeps");
        });
        assertThat(rig.output(unreported)).isEqualTo("kept\n");
    }
}

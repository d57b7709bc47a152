package dev.drover.agent.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.JobStore;
import dev.drover.agent.job.transfer.ArchiveStore;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report.JobEnd;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Files that travel with a job, against a depot that the test holds up. */
class TransferTest {
    @TempDir
    Path directory;

    private final CountDownLatch asked = new CountDownLatch(1);
    private final List<Path> delivered = new CopyOnWriteArrayList<>();
    private volatile boolean inputsEndless;
    private volatile boolean outputsUnwanted;
    private volatile boolean outputsRefused;
    private volatile Runnable duringDelivery = () -> {};
    private Rig rig;

    @BeforeEach
    void open() throws Exception {
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        shell("mkdir -m 755 data; echo hay >data/in; tar -cf inputs.tar -C data .");
        rig = new Rig(directory, false);
        Files.setPosixFilePermissions(rig.tmp, PosixFilePermissions.fromString("rwxrwxrwx"));
        rig.archives = new ArchiveStore() {
            @Override
            public InputStream inputs(Attempt attempt) throws IOException {
                return inputsEndless ? trickle() : Files.newInputStream(directory.resolve("inputs.tar"));
            }

            @Override
            public void deliver(Attempt attempt, Path outputs) throws IOException {
                duringDelivery.run();
                if (outputsRefused) {
                    throw new RefusedException("no such job");
                } else if (outputsUnwanted) {
                    asked.countDown();
                    throw new IOException("no server answers");
                }
                delivered.add(Files.copy(outputs, directory.resolve("outputs.tar")));
            }
        };
        rig.restart();
    }

    @AfterEach
    void close() throws Exception {
        rig.close();
    }

    private InputStream trickle() {
        return new InputStream() {
            @Override
            public int read() {
                throw new UnsupportedOperationException();
            }

            @Override
            public int read(byte[] buffer, int offset, int length) throws IOException {
                asked.countDown();
                try {
                    Thread.sleep(10);
                } catch (InterruptedException e) {
                    throw new InterruptedIOException();
                }
                return 1;
            }
        };
    }

    private String shell(String script) throws Exception {
        Process process = new ProcessBuilder("sh", "-ec", script)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .start();
        String said = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(said).isZero();
        return said;
    }

    private Order.StartJob start(String owner, String script) {
        Order.StartJob order = rig.order(
                rig.next(),
                owner,
                "script",
                script,
                "transfer",
                Map.of("inputs", List.of(Map.of("path", "data/", "sha256", "0".repeat(64)))));
        rig.runner.obey(order);
        return order;
    }

    private void awaitDepot() throws InterruptedException {
        assertThat(asked.await(30, TimeUnit.SECONDS)).isTrue();
    }

    private void assertNoArchiveIsLeft(Attempt job) {
        assertThat(rig.state.resolve(JobStore.inputs(JobStore.name(job)))).doesNotExist();
        assertThat(rig.state.resolve(JobStore.outputs(JobStore.name(job)))).doesNotExist();
    }

    @Test
    void theJobsDirectoryStaysPrivateWhateverModeItsInputsHad() throws Exception {
        assertThat(rig.output(start(Rig.ME, "stat -c %a .; cat in").attempt())).isEqualTo("700\nhay\n");
    }

    @Test
    void anotherOwnerHasItsInputsAndReturnsOnlyWhatItMayRead() throws Exception {
        assumeTrue(Rig.ME.equals("root"));
        assertThat(rig.end(start("nobody", "stat -c %U in >out").attempt()).failure())
                .isNull();
        assertThat(shell("tar -tf outputs.tar; tar -xOf outputs.tar")).isEqualTo("./out\nnobody\n");

        assertThat(rig.end(start("nobody", "cp in out; chmod 0 out").attempt()).failure())
                .contains("cannot return", "Permission denied");
        assertThat(delivered).hasSize(1);
    }

    @Test
    void aCancelEndsADownloadAndNothingRuns() throws Exception {
        inputsEndless = true;
        Attempt job = start(Rig.ME, "echo ran").attempt();
        awaitDepot();
        rig.runner.obey(new Order.Stop(job, 10));

        assertThat(rig.output(job)).isEmpty();
        assertThat(rig.end(job).exitCode()).isNull();
        assertThat(rig.end(job).failure()).isNull();
        assertNoArchiveIsLeft(job);
    }

    @Test
    void aDownloadThatARestartCutsShortBeginsAgain() throws Exception {
        inputsEndless = true;
        Order.StartJob order = start(Rig.ME, "cat in");
        awaitDepot();
        inputsEndless = false;
        rig.restart();
        rig.runner.obey(order);

        assertThat(rig.output(order.attempt())).isEqualTo("hay\n");
    }

    @Test
    void outputsOutlastAnOutageAndARestartAndArriveBeforeTheEnd() throws Exception {
        outputsUnwanted = true;
        Attempt job = start(Rig.ME, "cat in in >out").attempt();
        awaitDepot();
        rig.runner.close();
        assertThat(rig.reported).allMatch(report -> report.end() == null);
        outputsUnwanted = false;
        rig.open(rig.cgroups);

        assertThat(rig.end(job).failure()).isNull();
        assertThat(shell("tar -xOf outputs.tar")).isEqualTo("hay\nhay\n");
        assertNoArchiveIsLeft(job);
    }

    @Test
    void outputsOverTheLimitFailTheJobAndStayOnTheHost() throws Exception {
        Attempt job = start(Rig.ME, "truncate -s 1025M out; echo hay >small").attempt();

        assertThat(rig.end(job).failure())
                .startsWith("cannot return its output files: they take over 1024 MiB; its files are kept on h in ");
        assertThat(shell("tar -tf outputs.tar; ls undelivered/*")).isEqualTo("./small\nin\nout\nsmall\n");
        assertNoArchiveIsLeft(job);
    }

    @Test
    void whatIsKeptIsItsOwnersAloneAndLeavesATmpfs() throws Exception {
        String owner = Rig.ME.equals("root") ? "nobody" : Rig.ME;
        String memory = shell("rmdir tmp; ln -s $(mktemp -dp /dev/shm) tmp; chmod 1777 tmp/; readlink tmp")
                .strip();
        outputsRefused = true;
        try {
            Attempt job = start(owner, "truncate -s 1025M out; echo hay >small").attempt();

            assertThat(rig.end(job).failure()).contains("1024 MiB", "no such job", " and " + directory);
            assertThat(shell("cd undelivered; stat -c '%U %a' *; ls */; tar -xOf *.tar; ls ../tmp/")
                            .lines())
                    .containsExactlyInAnyOrder(owner + " 700", owner + " 600", "in", "out", "small", "hay");
            assertNoArchiveIsLeft(job);
        } finally {
            shell("rm -r " + memory);
        }
    }

    @Test
    void outputsThatARebootErasedMakeAnInterruption() throws Exception {
        rig.runner.close();
        Attempt job = rig.next();
        new JobStore(rig.state)
                .create(JobRecord.of(job)
                        .add("owner", Rig.ME)
                        .add("ownAccount", "yes")
                        .add("tmpDir", rig.tmp.resolve("erased"))
                        .add("outputArchive", JobStore.outputs(JobStore.name(job)))
                        .add("launched", "an earlier boot")
                        .add("started", 1)
                        .add("exit", 0));
        rig.open(rig.cgroups);

        assertThat(rig.end(job).isInterrupted()).isTrue();
    }

    @Test
    void outputsOutlastAShutDownWhileNoServerAnswers() throws Exception {
        outputsUnwanted = true;
        Attempt job = start(Rig.ME, "cat in >out").attempt();
        awaitDepot();
        rig.runner.stopAll("stopped by drover down", Duration.ZERO);
        outputsUnwanted = false;
        rig.restart();

        assertThat(rig.end(job).failure()).isNull();
        assertThat(shell("tar -xOf outputs.tar")).isEqualTo("hay\n");
    }

    @Test
    void aStopDuringATryThatFailsDoesNotCostTheOutputs() throws Exception {
        CompletableFuture<Boolean> stopped = new CompletableFuture<>();
        duringDelivery = () -> {
            outputsUnwanted = asked.getCount() > 0;
            asked.countDown();
            stopped.join();
        };
        Attempt job = start(Rig.ME, "cat in >out").attempt();
        awaitDepot();
        rig.reported.clear();
        rig.runner.obey(new Order.Stop(job, 10));
        Rig.eventually(() -> !rig.reported.isEmpty());
        stopped.complete(true);

        assertThat(rig.end(job).failure()).isNull();
        assertThat(delivered).hasSize(1);
    }

    @Test
    void aFullStateDirectoryIsTheHostsFault() throws Exception {
        Files.createSymbolicLink(rig.state.resolve(JobStore.inputs("1-1")), Path.of("/dev/full"));

        JobEnd end = rig.end(start(Rig.ME, "cat in").attempt());

        assertThat(end.hostFault()).isEqualTo("cannot write to the agent's state directory");
        assertThat(end.failure()).contains("No space left");
    }

    @Test
    void anArchiveWhoseRecordWasLostIsRemovedAtTheNextStart() throws Exception {
        Path stray = Files.createFile(rig.state.resolve(JobStore.inputs("9-1")));
        rig.restart();
        assertThat(stray).doesNotExist();
    }
}

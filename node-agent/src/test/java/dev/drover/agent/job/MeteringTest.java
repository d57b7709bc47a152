package dev.drover.agent.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.drover.agent.job.Rig.Tracking;
import dev.drover.agent.load.Meter;
import dev.drover.agent.load.ProcessStat;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MeteringTest {
    /** Burns 0.2 s, however busy the host is. */
    static final String BURN = "while read nanos rest < /proc/$$/schedstat; [ $nanos -lt 200000000 ]; do :; done";

    @TempDir
    Path directory;

    @ParameterizedTest
    @EnumSource
    void anEscapeeWithAnOddNameIsListedAndStaysChargedOnceItExits(Tracking tracking) throws Exception {
        try (Rig rig = new Rig(directory, tracking)) {
            Attempt job = rig.start("script", """
                    mkfifo go; name=$(printf 'a) (b\\377'); cp /bin/sh "$name"
                    (setsid "./$name" -c 'BURN; rm "$0"; echo $$; read go < go' &)
                    exec sleep 600
                    """.replace("BURN", BURN));
            long escapee = Long.parseLong(rig.line(job));
            Meter.Use during = rig.use(job, use -> use.processCount() == 2);
            assertThat(during.processes())
                    .extracting(ProcessStat::name)
                    .containsExactlyInAnyOrder("sleep", "a) (b\uFFFD");
            assertThat(during.cpuSeconds()).isBetween(0.17, 0.3);
            assertThat(during.memoryBytes()).isPositive().isLessThanOrEqualTo(during.maxMemoryBytes());

            Files.writeString(rig.work.resolve("go"), "\n");
            Rig.eventually(() -> ProcessHandle.of(escapee).isEmpty());
            assertThat(rig.use(job, use -> use.processCount() == 1).cpuSeconds())
                    .isBetween(during.cpuSeconds(), 0.3);
            rig.restart();
            assertThat(rig.use(job, use -> true).cpuSeconds()).isBetween(0.17, 0.3);
        }
    }

    @ParameterizedTest
    @EnumSource
    void jobsBetweenReadingsAndTheLastStretchAreCountedOnce(Tracking tracking) throws Exception {
        try (Rig rig = new Rig(directory, tracking)) {
            Attempt seen = rig.start("script", "mkfifo go; echo ready; read go < go; " + BURN);
            rig.line(seen);
            rig.use(seen, use -> true);
            Files.writeString(rig.work.resolve("go"), "\n");
            double charged = Stream.of(seen, rig.start("script", BURN), rig.start("script", "true"))
                    .mapToDouble(job -> rig.end(job).usage().cpuSeconds())
                    .sum();

            assertThat(rig.reading().slotSeconds()).isGreaterThan(0.4).isCloseTo(charged, within(1e-6));
            assertThat(rig.reading().ownSeconds()).isPositive();
            assertThat(rig.reading().uses()).isEmpty();
        }
    }

    /** Only the v1 freezer, which takes root, makes a process outlast KILL at will. */
    @Test
    void aProcessThatOutlastsKillIsNamedAndHoldsOnlyItsOwnJob() throws Exception {
        Path freezers = Path.of("/sys/fs/cgroup/freezer");
        assumeTrue(Files.isWritable(freezers), "needs root and the v1 freezer");
        Path freezer = Files.createDirectory(freezers.resolve("drover-test-" + UUID.randomUUID()));
        try (Rig rig = new Rig(directory, false)) {
            Attempt job = rig.start("script", "sleep 600 & echo $!; wait");
            String pid = rig.line(job);
            try {
                Files.writeString(freezer.resolve("tasks"), pid);
                Files.writeString(freezer.resolve("freezer.state"), "FROZEN");
                Rig.eventually(
                        () -> Files.readString(freezer.resolve("freezer.state")).equals("FROZEN\n"));
                rig.runner.obey(new Order.Stop(job, 0));

                assertThat(rig.use(job, use -> use.unkillable() != null)
                                .unkillable()
                                .pid())
                        .hasToString(pid);
                assertThat(rig.end(rig.start("script", "true")).exitCode()).isZero();
            } finally {
                Files.writeString(freezer.resolve("freezer.state"), "THAWED");
            }
            assertThat(rig.end(job).stopped()).isTrue();
        } finally {
            Files.delete(freezer);
        }
    }
}

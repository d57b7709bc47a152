package dev.drover.agent.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.drover.agent.host.Cores;
import dev.drover.agent.host.Gpus;
import dev.drover.agent.host.Hardware;
import dev.drover.agent.host.KernelFiles;
import dev.drover.agent.load.Processes;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Jobs' own cores and GPUs, on the real kernel. */
class ConfinementTest {
    private static final String ALLOWED = "$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)";

    @TempDir
    Path directory;

    @ParameterizedTest
    @EnumSource
    void wholeCpusAreAJobsOwnAcrossARestartAndTheRestShareAll(Rig.Tracking tracking) throws Exception {
        try (Rig rig = new Rig(directory, tracking)) {
            useTwoCores(rig);
            String script = "echo " + ALLOWED + "; exec sleep 600";
            String all = rig.line(rig.start("script", script, "cpus", 0.5));
            Attempt first = rig.start("script", script);
            String own = rig.line(first);
            rig.restart();

            assertThat(own).matches("\\d+");
            assertThat(rig.line(rig.start("script", script))).matches("\\d+").isNotEqualTo(own);
            assertThat(rig.line(rig.start("script", script)))
                    .as("with none free")
                    .isEqualTo(all)
                    .doesNotMatch("\\d+");

            rig.runner.obey(new Order.Stop(first, 0));
            rig.end(first);
            boolean held =
                    rig.runner.confinement().notEnforced().stream().noneMatch(line -> line.startsWith("own cores"));
            assertThat(rig.output(rig.start(
                            "script", "echo $DROVER_CPUS; taskset -pc " + all + " $$ >/dev/null; echo " + ALLOWED)))
                    .isEqualTo(own + "\n" + (held ? own : all) + "\n");
        }
    }

    @ParameterizedTest
    @EnumSource
    void sharedWorkLeavesTheCoreThatAJobOwnsAndGetsItBack(Rig.Tracking tracking) throws Exception {
        try (Rig rig = new Rig(directory, tracking)) {
            useTwoCores(rig);
            String script = "echo $$; exec sleep 600";
            String shared = rig.line(rig.start("script", script, "cpus", 0.5));
            Attempt owner = rig.start("script", script);
            String own = rig.line(owner);
            BitSet before = allowed(shared);
            BitSet both = new BitSet();
            rig.cores.cpus().forEach(cpu -> cpu.processors().forEach(both::set));

            confine(rig, "3");
            assertThat(allowed(shared))
                    .as("with more CPUs offered than there are")
                    .isEqualTo(before);
            confine(rig, "2");
            BitSet rest = allowed(shared);
            assertThat(rest.intersects(allowed(own))).isFalse();
            rest.or(allowed(own));
            assertThat(rest).isEqualTo(both);

            rig.runner.obey(new Order.Stop(owner, 0));
            rig.end(owner);
            confine(rig, "2");
            assertThat(allowed(shared)).isEqualTo(both);
        }
    }

    private static void confine(Rig rig, String offered) {
        rig.runner
                .sharedCores(Cpus.of(new BigDecimal(offered)))
                .confine(
                        rig.runner.meter().read(new Processes(Path.of("/proc"))).uses());
    }

    private static BitSet allowed(String pid) {
        return Hardware.cpuList(KernelFiles.field(Path.of("/proc", pid, "status"), "Cpus_allowed_list:")
                .orElseThrow());
    }

    @Test
    void srunAndMpirunBindInsideTheJobsCores() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            assumeTrue(rig.cores.cpus().size() >= 2, "This needs two processors.");
            Path libexec = Files.createDirectory(directory.resolve("libexec"));
            Path step = Files.createSymbolicLink(
                    libexec.resolve("drover-step"), Rig.SUPERVISOR.resolveSibling("drover-step"));
            Files.createSymbolicLink(
                    Files.createDirectory(directory.resolve("bin")).resolve("srun"), step);
            rig.supervisor = Files.createSymbolicLink(libexec.resolve("drover-supervise"), Rig.SUPERVISOR);
            rig.restart();
            String rank = " awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status";
            Attempt steps = rig.start(
                    "script",
                    "echo $DROVER_CPUS; echo $(srun -l" + rank + " | sort); srun --cpu-bind=none nproc",
                    "cpus",
                    2,
                    "origin",
                    Map.of("system", "slurm", "tasks", 2, "dir", rig.work.toString()));
            String[] own = rig.output(steps).split("\\s", 3);
            assertThat(own[2]).isEqualTo("0: " + own[0] + " 1: " + own[1] + "\n2\n2\n");

            String mpi = "echo $DROVER_CPUS $(mpirun.openmpi --allow-run-as-root -np 1" + rank + "); exec sleep 600";
            List<Attempt> both = List.of(rig.start("script", mpi), rig.start("script", mpi));
            assertThat(both.stream().map(rig::line))
                    .doesNotHaveDuplicates()
                    .allMatch(line -> line.matches("(\\d+) \\1"));
        }
    }

    /** The stand-ins are the kernel's full, random and urandom, under names of the test's own. */
    @ParameterizedTest
    @EnumSource
    void aJobOpensOnlyItsOwnGpus(Rig.Tracking tracking) throws Exception {
        try (Rig rig = new Rig(directory, tracking)) {
            List<String> devices = new ArrayList<>();
            for (String node : List.of("full", "random", "urandom")) {
                Path standIn =
                        Files.createSymbolicLink(rig.work.resolve("gpu" + devices.size()), Path.of("/dev", node));
                devices.add(Gpus.deviceOf(standIn).orElseThrow());
            }
            rig.gpus = new Gpus.Given(3, List.of("a100", "t4", "t4"), devices, null);
            rig.restart();
            String script =
                    "echo [$CUDA_VISIBLE_DEVICES] $(for d in gpu? /dev/zero; do head -c0 $d 2>/dev/null && echo $d; done); exec sleep 600";
            String t4 = rig.line(rig.start("script", script, "resources", Map.of("gpu:t4", 1)));
            rig.restart();
            List<String> seen = List.of(
                    t4,
                    rig.line(rig.start("script", script, "gpus", 2, "resources", Map.of("gpu:t4", 1))),
                    rig.line(rig.start("script", script)));

            if (rig.runner.confinement().notEnforced().stream().anyMatch(line -> line.startsWith("own GPUs"))) {
                assertThat(seen)
                        .containsExactly(
                                "[1] gpu0 gpu1 gpu2 /dev/zero",
                                "[0,2] gpu0 gpu1 gpu2 /dev/zero",
                                "[] gpu0 gpu1 gpu2 /dev/zero");
                assumeTrue(
                        tracking == Rig.Tracking.PROC, "This account may not deny devices to a cgroup of this kind.");
            } else {
                assertThat(seen).containsExactly("[0] gpu1 /dev/zero", "[0,1] gpu0 gpu2 /dev/zero", "[] /dev/zero");
            }
        }
    }

    private static void useTwoCores(Rig rig) throws Exception {
        assumeTrue(rig.cores.cpus().size() >= 2, "This needs two processors.");
        rig.cores = new Cores(rig.cores.cpus().subList(0, 2));
        rig.restart();
    }
}

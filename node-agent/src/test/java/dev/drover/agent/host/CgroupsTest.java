package dev.drover.agent.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Processors;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Usage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CgroupsTest {
    private static final Resources NEEDS = new Resources(new Cpus(500), 64 << 20, 0);

    @TempDir
    Path tree;

    @Test
    void findsItsCgroupsUnderSharedAndPartialMounts() {
        OwnCgroups own = OwnCgroups.parse("""
                3:cpu,cpuacct:/docker/a:b
                2:memory:/docker/a:b/inner
                1:pids:/elsewhere
                0::/
                """, """
                30 20 0:1 / /sys/fs/cgroup/cpu,cpuacct rw shared:1 - cgroup cgroup rw,cpu,cpuacct
                31 20 0:2 /docker/a:b /my\\040cgroups rw - cgroup cgroup rw,memory
                32 20 0:3 /docker /sys/fs/cgroup/pids rw - cgroup cgroup rw,pids
                33 20 0:4 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw
                """);

        Path cpu = Path.of("/sys/fs/cgroup/cpu,cpuacct/docker/a:b");
        assertThat(own)
                .isEqualTo(new OwnCgroups(
                        Path.of("/sys/fs/cgroup/unified"),
                        Map.of("cpu", cpu, "cpuacct", cpu, "memory", Path.of("/my cgroups/inner"))));
    }

    @Test
    void v2HasOneCgroupAndSaysWhatIsNotDelegated() {
        Cgroups cgroups = new Cgroups(tree, Map.of("memory", tree, "cpu", tree));
        JobCgroups job = cgroups.forJob("j", NEEDS, 100);

        assertThat(cgroups.tracking()).isEqualTo("cgroup-v2");
        assertThat(cgroups.notEnforced())
                .containsExactly("process count: the pids controller is not delegated to the agent");
        assertThat(job.legacy()).isEmpty();
        assertThat(job.settings())
                .isEqualTo(Map.of(tree.resolve("j/memory.max"), 64L << 20, tree.resolve("j/cpu.weight"), 50L));
    }

    @Test
    void v1SharesACgroupBetweenControllersMountedTogether() {
        Cgroups cgroups = Cgroups.open(new OwnCgroups(null, Map.of("cpu", tree, "cpuacct", tree)), "d");
        JobCgroups job = cgroups.forJob("j", NEEDS, 100);

        assertThat(cgroups.tracking()).isEqualTo("cgroup-v1");
        assertThat(job)
                .isEqualTo(new JobCgroups(
                        null,
                        Set.of(tree.resolve("d/j")),
                        Map.of(tree.resolve("d/j/cpu.shares"), 512L),
                        List.of(tree.resolve("d/j/cpuacct.usage"))));
    }

    @Test
    void withNoCgroupsEveryLimitIsListed() {
        assertThat(Cgroups.NONE.tracking()).isEqualTo("proc");
        assertThat(Cgroups.NONE.notEnforced()).hasSize(3).allMatch(line -> line.endsWith("may not make cgroups"));
    }

    @Test
    void readsTheCountersOfBothVersions() {
        Counters v2 = new Counters(Map.of(
                "cpu.stat",
                "usage_usec 1500000\nuser_usec 1\n",
                "memory.peak",
                "4096\n",
                "memory.events",
                "oom 1\noom_kill 1\n"));
        Counters v1 = new Counters(Map.of(
                "cpuacct.usage",
                "1500000000\n",
                "memory.max_usage_in_bytes",
                "4096\n",
                "memory.oom_control",
                "oom_kill_disable 1\noom_kill 0\n"));

        assertThat(v2.usage()).isEqualTo(v1.usage()).isEqualTo(new Usage(1.5, 4096));
        assertThat(v2.killedForMemory()).isTrue();
        assertThat(v1.killedForMemory()).isFalse();
    }

    @Test
    void coresAreCountedAmongTheThreadsThatAreOnlineAndAllowed() throws IOException {
        for (int cpu = 0; cpu < 8; cpu++) {
            Path topology = Files.createDirectories(tree.resolve("cpu" + cpu + "/topology"));
            Files.writeString(topology.resolve("thread_siblings_list"), cpu % 4 + "," + (cpu % 4 + 4) + "\n");
        }
        Files.writeString(tree.resolve("online"), "0-6\n");
        Path status =
                Files.writeString(tree.resolve("status"), "Cpus_allowed:\tff\nCpus_allowed_list:\t0,2,4-5,7-63\n");

        assertThat(Hardware.processors(status, tree)).isEqualTo(new Processors(3, 4));
        assertThat(Hardware.cpus(new Processors(1, 2), false)).isEqualTo(new Cpus(1000));
    }
}

package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Farm;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A guest and a job on one host, which offers no more CPUs than it has. */
@Tag("full")
class VmCoresIT {
    @Test
    void everyThreadOfAGuestLeavesTheCoreThatAJobOwnsAndGetsItBack() throws IOException, InterruptedException {
        Farm.assumeRoot();
        try (Farm farm = new Farm(1, "--count-hyperthreads", "true")) {
            farm.change(farm.hosts.get(0), "--cpus", "2");
            farm.revive();
            Api api = farm.api;
            String vm = farm.create("tiny");
            Guests.awaitBoots(api, vm, 1);
            long qemu = farm.hosts.get(0).qemus(vm).get(0);
            assertThat(Site.commandLine(qemu))
                    .as("its memory for translated code")
                    .contains("tb-size=256");
            List<String> all = processorsOfThreads(farm, qemu);

            String job = api.submit("echo $DROVER_CPUS; exec sleep 600");
            api.awaitJob(job, "running");
            String own = eventually()
                    .until(() -> api.text("/v1/jobs/" + job + "/logs").strip(), log -> !log.isEmpty());
            assertThat(all).contains(own);
            eventually()
                    .untilAsserted(() -> assertThat(processorsOfThreads(farm, qemu))
                            .hasSize(all.size() - 1)
                            .doesNotContain(own));

            api.post("/v1/jobs/" + job + "/cancel");
            eventually()
                    .untilAsserted(
                            () -> assertThat(processorsOfThreads(farm, qemu)).isEqualTo(all));
            farm.clear();
        }
    }

    private static List<String> processorsOfThreads(Farm farm, long pid) {
        String script = "awk '/^Cpus_allowed_list/ { n = split($2, ranges, \",\"); for (i = 1; i <= n; i++)"
                + " { m = split(ranges[i], ends, \"-\"); for (p = ends[1]; p <= ends[m]; p++) print p } }'"
                + " /proc/$0/task/*/status | sort -nu";
        return farm.user
                .run(List.of("sh", "-c", script, Long.toString(pid)))
                .ok()
                .lines()
                .toList();
    }
}

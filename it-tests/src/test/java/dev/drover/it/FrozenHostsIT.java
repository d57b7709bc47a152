package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.Servers;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Torque's commands ask no host, so it does not matter how many never answer. */
@Tag("full")
@Isolated
class FrozenHostsIT {
    private static final int HOSTS = 40;

    @Test
    void statusAndDeleteAnswerWhileHalfOfFortyBusyHostsAreFrozen() throws Exception {
        try (Servers servers = new Servers()) {
            servers.start(1, 0);
            for (int i = 0; i < HOSTS; i++) {
                servers.addHost("--libvirt", "off").start();
            }
            servers.awaitHostsUp();
            Api api = servers.all.get(0).api();
            List<String> jobs = Stream.generate(() -> api.submit("exec sleep 900", "cpus", Servers.CPUS_A_HOST))
                    .limit(HOSTS)
                    .toList();
            jobs.forEach(id -> api.awaitJob(id, "running"));

            List<Lan.Outage> frozen = servers.hosts.stream()
                    .limit(HOSTS / 2)
                    .map(Servers.Host::freeze)
                    .toList();
            try {
                assertThat(timed(servers, "qstat").lines())
                        .filteredOn(row -> row.contains(" R default"))
                        .hasSize(HOSTS);
                assertThat(timed(servers, "pbsnodes", "-a").lines())
                        .filteredOn(line -> line.contains("job-exclusive"))
                        .hasSize(HOSTS);
                timed(servers, Stream.concat(Stream.of("qdel"), jobs.stream()).toArray(String[]::new));
                // Those on frozen hosts cannot have ended, so qdel did not wait for that.
                eventually()
                        .untilAsserted(() -> assertThat(
                                        timed(servers, "qselect", "-s", "E").lines())
                                .hasSize(HOSTS / 2));
                eventually()
                        .untilAsserted(() -> assertThat(servers.client
                                        .drover("pbsnodes", "-l")
                                        .ok()
                                        .lines())
                                .hasSize(HOSTS / 2));
            } finally {
                frozen.forEach(Lan.Outage::close);
            }
            jobs.forEach(id -> api.awaitJob(id, "cancelled"));
        }
    }

    private static String timed(Servers servers, String... command) {
        long began = System.nanoTime();
        String out = servers.client.drover(command).ok();
        System.out.printf("%s took %d ms%n", command[0], (System.nanoTime() - began) / 1_000_000);
        return out;
    }
}

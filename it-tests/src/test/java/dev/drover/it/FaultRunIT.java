package dev.drover.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.faults.Checker;
import dev.drover.it.faults.Clients;
import dev.drover.it.faults.Saboteur;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Under constant submit and cancel, one saboteur strikes three servers and their database while another strikes three
 * hosts. Each kind of fault comes once, unless {@code it-tests/faults} asks for more.
 */
@Isolated
class FaultRunIT {
    private static final long SEED = Long.getLong("drover.seed", 1);
    private static final Duration LENGTH = Duration.ofMinutes(Long.getLong("drover.minutes", 0));

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS)
    void whatClientsWereToldIsWhatTheJobsDid() throws Exception {
        Random seeds = new Random(SEED);
        ExecutorService threads = Executors.newFixedThreadPool(2);
        try (Servers servers = Servers.onLan()) {
            servers.start(3, 3);
            Clients clients = new Clients(servers);
            Saboteur ofServers = new Saboteur(servers, new Random(seeds.nextLong()));
            Saboteur ofHosts = new Saboteur(servers, new Random(seeds.nextLong()));
            Instant until = Instant.now().plus(LENGTH);
            Future<Integer> serverFaults = threads.submit(() -> ofServers.strikeServers(until));
            Future<Integer> hostFaults = threads.submit(() -> ofHosts.strikeHosts(until));
            try {
                clients.keepBusy(seeds, () -> serverFaults.isDone() && hostFaults.isDone());
            } finally {
                threads.shutdownNow();
                assertThat(threads.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
            }
            int faults = serverFaults.get() + hostFaults.get();

            Checker checker = clients.checkerAtRest();
            System.out.println("Seed " + SEED + ": " + faults + " faults; " + checker.totals() + "; "
                    + checker.findings().size() + " findings");
            assertThat(checker.findings()).isEmpty();
            assertThat(clients.told.acknowledged()).hasSizeGreaterThan(faults);
            assertThat(clients.told.cancelled()).isNotEmpty();
            servers.awaitHostsUp();
            for (Servers.Server server : servers.all) {
                try (Stream<Path> logs = Files.list(server.site.data.resolve("log"))) {
                    assertThat(logs.flatMap(log -> Site.read(log).lines()))
                            .noneMatch(line -> line.contains("could not decide"));
                }
            }
        }
    }
}

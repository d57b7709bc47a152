package dev.drover.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.faults.Checker;
import dev.drover.it.faults.Clients;
import dev.drover.it.faults.Evidence;
import dev.drover.it.faults.Run;
import dev.drover.it.faults.Saboteur;
import dev.drover.it.faults.Totals;
import dev.drover.it.faults.Work;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Under a constant load of jobs and VMs, one saboteur strikes three servers and their database while another strikes three
 * hosts. */
@Isolated
class FaultRunIT {
    private static final long SEED = Long.getLong("drover.seed", 1);
    private static final Duration LENGTH = Duration.ofMinutes(Long.getLong("drover.minutes", 0));

    private final ExecutorService threads = Executors.newFixedThreadPool(2);

    private interface Sabotage {
        void strike() throws IOException, InterruptedException;
    }

    private interface Plan {
        void carryOut(Saboteur ofServers, Saboteur ofHosts) throws Exception;
    }

    @Test
    void aShortRunLosesNothing() throws Exception {
        run((ofServers, ofHosts) -> together(ofServers::killServerAndRestartDatabase, ofHosts::strikeHostsOnce));
    }

    /** Each quick kind of fault comes once, and then a rewind of the database, unless {@code it-tests/faults} asks for more. */
    @Test
    @Tag("full")
    @Timeout(value = 1, unit = TimeUnit.DAYS)
    void whatClientsWereToldIsWhatHappened() throws Exception {
        run((ofServers, ofHosts) -> {
            Instant until = Instant.now().plus(LENGTH);
            together(ofServers::strikeServersOnce, ofHosts::strikeHostsOnce);
            ofHosts.rewindDatabase();
            together(() -> ofServers.strikeServers(until), () -> ofHosts.strikeHosts(until));
        });
    }

    private void run(Plan plan) throws Exception {
        Random seeds = new Random(SEED);
        try (Servers servers = Servers.onLan()) {
            servers.serverFlags.addAll(Saboteur.fenceFlags(servers));
            Clients clients = new Clients(servers, 3, 3);
            Saboteur ofServers = new Saboteur(servers, clients, new Random(seeds.nextLong()));
            Saboteur ofHosts = new Saboteur(servers, clients, new Random(seeds.nextLong()));
            Instant began = Instant.now();
            Future<?> sabotage = threads.submit(() -> {
                plan.carryOut(ofServers, ofHosts);
                return null;
            });
            try {
                clients.keepBusy(seeds, sabotage::isDone);
            } finally {
                threads.shutdownNow();
                assertThat(threads.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
            }
            Duration took = Duration.between(began, Instant.now());

            Evidence seen = clients.evidenceAtRest();
            List<String> findings = new Checker(seen).findings();
            System.out.println(new Totals(seen).text());
            findings.forEach(System.out::println);
            System.out.println("Seed " + SEED + ": " + seen.faults().total() + " faults in " + took.toSeconds() + " s; "
                    + findings.size() + " findings");
            sabotage.get();
            assertThat(findings).isEmpty();
            assertEveryKindOfWorkRan(seen);
            for (Servers.Server server : servers.all) {
                try (Stream<Path> logs = Files.list(server.site.data.resolve("log"))) {
                    assertThat(logs.flatMap(log -> Site.read(log).lines())
                                    .filter(line -> line.contains("could not decide")))
                            .isEmpty();
                }
            }
        }
    }

    private void together(Sabotage one, Sabotage other) throws Exception {
        Future<?> beside = threads.submit(() -> {
            other.strike();
            return null;
        });
        one.strike();
        beside.get();
    }

    private static void assertEveryKindOfWorkRan(Evidence seen) {
        assertThat(seen.runs())
                .filteredOn(Run::finished)
                .extracting(run -> seen.told().errands().get(run.name()).work())
                .contains(Work.values());
        assertThat(seen.told().cancels().values()).anyMatch(cancel -> cancel.id() != null);
        assertThat(seen.qemus()).isNotEmpty();
    }
}

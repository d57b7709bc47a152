package dev.drover.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Site;
import dev.drover.persistence.Database;
import dev.drover.persistence.Parcels;
import dev.drover.persistence.postgres.PrivatePostgres;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Which of the archives that travel with jobs a real database lets go. */
@Tag("full")
class ParcelsIT {
    private static void store(Parcels parcels, @Nullable String name) {
        long id = parcels.begin("ann", 1, 1000).join().orElseThrow();
        parcels.add(id, 0, new byte[1]).join();
        if (name != null) {
            parcels.finish(id, "ann", name, false).join();
        }
    }

    @Test
    void pruningLeavesWhatIsRecentAndWhatAJobStillHas() throws Exception {
        try (Site site = new Site()) {
            Files.createDirectories(site.data.resolve("run"));
            PrivatePostgres postgres = PrivatePostgres.in(
                    site.data.resolve("postgres"),
                    site.data.resolve("run/postgres.pid"),
                    site.scratch.resolve("postgres.log"));
            try (Database database = Database.open(postgres.ensureRunning())) {
                Parcels parcels = new Parcels(database);
                // More than go in one step.
                IntStream.range(0, 25).forEach(i -> store(parcels, "unused" + i));
                Stream.of("awaited", "shared", "spent", "asked", "job/2", "job/3", null)
                        .forEach(name -> store(parcels, name));
                parcels.keep("ann", List.of("awaited", "shared"), "job/1").join();
                parcels.keep("ann", List.of("spent", "shared"), "job/2").join();
                database.transact(handle -> handle.execute("""
        INSERT INTO catalog (actor, listing, sort_key, status, finished, owing, state)
        VALUES ('job/1', 'jobs', '1', 'queued', NULL, false, '{}'), ('job/2', 'jobs', '2', 'succeeded', now(), false, '{}')"""));
                database.transact(handle -> handle.execute("UPDATE parcel SET touched = now() - interval '25 hours'"));
                parcels.keep("ann", List.of("asked"), null).join();

                parcels.prune().join();

                List<String> left = database.transact(
                        handle -> handle.select("SELECT name FROM parcel_piece LEFT JOIN parcel ON id = parcel")
                                .mapTo(String.class)
                                .list());
                assertThat(left).containsExactlyInAnyOrder("awaited", "shared", "asked", "job/2");
                assertThat(parcels.begin("ann", 997, 1000).join()).isEmpty();
                assertThat(parcels.begin("ann", 996, 1000).join()).isPresent();
            } finally {
                postgres.stop();
            }
        }
    }
}

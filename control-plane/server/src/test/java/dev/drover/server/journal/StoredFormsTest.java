package dev.drover.server.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Json;
import dev.drover.server.Given;
import dev.drover.server.entity.Event;
import dev.drover.server.scheduler.SchedulerPause;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The fixture is what databases hold. Add lines to it; never change or remove one that was released. */
class StoredFormsTest {
    static List<String> fixtures() throws IOException {
        try (InputStream in = StoredFormsTest.class.getResourceAsStream("stored-forms.txt")) {
            return new String(in.readAllBytes(), UTF_8).lines().toList();
        }
    }

    @Test
    void everyStoredFormHasAFixture() throws IOException {
        assertThat(fixtures().stream().map(line -> line.split(" ", 2)[0])).containsAll(StoredForms.manifests());
    }

    @Test
    void anEventKeepsItsAuthorForTheFeedAndReadsAsItself() {
        Event paused = new SchedulerPause.Paused(Given.NOON);
        Authored authored = new Authored(paused, "ann");
        String json = StoredForms.write(authored);
        assertThat(StoredForms.read(StoredForms.manifest(authored), json)).isEqualTo(paused);
        assertThat(new CatalogProjection()
                        .evolve(SchedulerPause.UNTOUCHED, "switch.paused", json)
                        .event()
                        .by())
                .isEqualTo("ann");
    }

    @ParameterizedTest
    @MethodSource("fixtures")
    void opensWholeWithNothingLost(String line) throws IOException {
        String[] parts = line.split(" ", 2);
        Object stored = StoredForms.read(parts[0], parts[1]);
        assertThat(StoredForms.manifest(stored)).isEqualTo(parts[0]);
        assertThat(Json.MAPPER.readTree(StoredForms.write(stored))).isEqualTo(Json.MAPPER.readTree(parts[1]));
    }
}

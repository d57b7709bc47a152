package dev.drover.server.http;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.junit.jupiter.api.Test;

class OpenApiTest {
    private static final Path PUBLISHED = Path.of("../../docs/openapi.json");

    @Test
    void thePublishedDocumentDescribesTheRoutesAsTheyAre() throws IOException {
        Path fresh = Files.writeString(
                Path.of("target/openapi.json"), OpenApi.document().toPrettyString() + "\n");
        assertThat(PUBLISHED)
                .as("if the change is meant, and breaks no client, copy %s to docs/", fresh.toAbsolutePath())
                .hasSameTextualContentAs(fresh);
    }

    @Test
    void aUsersTotalsAreNotDescribedAsAJobsUsage() {
        JsonNode schemas = OpenApi.document().at("/components/schemas");
        assertThat(schemas.at("/Usage/properties").has("maxMemoryBytes")).isTrue();
        assertThat(schemas.at("/UsageTotal/properties").has("queue")).isTrue();
    }

    @Test
    void everyRouteIsInItAndEveryReferenceResolves() {
        JsonNode document = OpenApi.document();
        assertThat(Route.values())
                .allMatch(route -> document.get("paths").path(route.path).has(route.method.toLowerCase(Locale.ROOT)));
        assertThat(document.findValuesAsText("$ref"))
                .isNotEmpty()
                .noneMatch(reference -> document.at(reference.substring(1)).isMissingNode());
    }
}

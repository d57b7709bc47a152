package dev.drover.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Site;
import dev.drover.persistence.Locks;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What programs rely on: fresh lists, keys, pages, the feed, and refusals that store nothing. */
class ApiIT {
    private static final String HELD = "{\"command\":[\"true\"],\"held\":true}";

    private static Site site;
    private static Api api;

    @BeforeAll
    static void up() throws IOException {
        site = new Site();
        api = site.start("--libvirt", "off").api();
    }

    @AfterAll
    static void down() throws IOException {
        site.close();
    }

    private static <T> List<T> together(int count, Supplier<T> task) {
        ExecutorService threads = Executors.newFixedThreadPool(8);
        try {
            return IntStream.range(0, count)
                    .mapToObj(i -> CompletableFuture.supplyAsync(task, threads))
                    .toList()
                    .stream()
                    .map(CompletableFuture::join)
                    .toList();
        } finally {
            threads.shutdown();
        }
    }

    private static long stored() throws SQLException {
        try (Connection database = site.database();
                Statement statement = database.createStatement();
                ResultSet row = statement.executeQuery(
                        "SELECT (SELECT count(*) FROM event_journal WHERE persistence_id ~ '^(job|array|vm)')"
                                + " + (SELECT count(*) FROM idempotency_key) + (SELECT count(*) FROM image) + (SELECT last_value FROM job_id) ")) {
            row.next();
            return row.getLong(1);
        }
    }

    @Test
    void aJobIsListedTheMomentItsSubmitHasReturned() {
        assertThat(together(200, () -> {
                    String id = api.submit("true", "held", true, "name", "fresh");
                    return api.column("/v1/jobs?name=fresh", "id").contains(id);
                }))
                .containsOnly(true);
        String id = site.create("job", "submit", "--hold", "--", "true");
        assertThat(site.drover("job", "list", "-o", "json").json().findValuesAsText("id"))
                .contains(id);
    }

    @Test
    void aRetriedSubmitMakesOneJob() {
        String spec = "{\"command\":[\"true\"],\"held\":true,\"name\":\"once\"}";
        List<HttpResponse<String>> answers =
                together(16, () -> api.send("POST", "/v1/jobs", spec, "Idempotency-Key", "k1"));
        assertThat(answers).allMatch(answer -> answer.statusCode() == 201);
        assertThat(answers.stream()
                        .map(answer -> Api.parse(answer.body()).get("id").asText())
                        .distinct())
                .isEqualTo(api.column("/v1/jobs?name=once", "id"))
                .hasSize(1);
        assertRefused(
                api.send("POST", "/v1/jobs", HELD, "Idempotency-Key", "k1"),
                422,
                "idempotency-key-reused",
                "Idempotency-Key");
    }

    @Test
    void pagesHoldEachItemOnceInOrder() {
        List<String> ids = IntStream.range(0, 12)
                .mapToObj(i -> api.submit("true", "held", true, "name", "paged"))
                .toList();
        assertThat(api.get("/v1/jobs?name=paged&limit=5").get("items")).hasSize(5);
        assertThat(api.column("/v1/jobs?name=paged&limit=5", "id")).isEqualTo(ids);
        assertThat(api.get("/v1/jobs?name=paged&limit=12").has("next")).isFalse();
        assertRefused(api.send("GET", "/v1/jobs/paged", ""), 409, "ambiguous-name", ids.get(0));
    }

    @Test
    void aPageOfLargeJobsIsCutShortAndGoesOn() {
        List<String> ids = IntStream.range(0, 20)
                .mapToObj(i -> api.submit("#".repeat(1_000_000), "held", true, "name", "large"))
                .toList();
        assertThat(api.get("/v1/jobs?name=large").get("items")).hasSizeLessThan(20);
        assertThat(api.column("/v1/jobs?name=large", "id")).isEqualTo(ids);
        ids.forEach(id -> api.post("/v1/jobs/" + id + "/cancel"));
    }

    @Test
    void theFeedHasNoGapsAndResumesWhereItWasLeft() {
        api.awaitJob(api.submit("true"), "succeeded");
        List<Long> positions = api.text("/v1/events?after=0&follow=false")
                .lines()
                .filter(line -> line.startsWith("id: "))
                .map(line -> Long.valueOf(line.substring(4)))
                .toList();
        assertThat(positions)
                .hasSizeGreaterThan(4)
                .isEqualTo(
                        Stream.iterate(1L, n -> n + 1).limit(positions.size()).toList());
        HttpRequest.Builder resume =
                api.request("/v1/events").header("Last-Event-ID", Long.toString(positions.size() - 1L));
        try (Stream<String> lines =
                api.send(resume, HttpResponse.BodyHandlers.ofLines()).body()) {
            Iterator<JsonNode> events = lines.filter(line -> line.startsWith("data: "))
                    .map(line -> Api.parse(line.substring(6)))
                    .iterator();
            assertThat(events.next().get("position").asLong()).isEqualTo(positions.size());
            String id = api.submit("true", "held", true);
            assertThat(Stream.generate(events::next)
                            .filter(event -> event.get("kind").asText().equals("job"))
                            .findFirst()
                            .orElseThrow()
                            .get("id")
                            .asText())
                    .isEqualTo(id);
        }
    }

    /** Each cancel is one write of two events, and the catalog takes in 17 events of jobs this large at a time. */
    @Test
    void theCatalogTakesInAWriteWholeHoweverFarBehindItIs() throws SQLException {
        List<String> ids = IntStream.range(0, 12)
                .mapToObj(i -> api.submit("#".repeat(1_000_000), "held", true, "name", "behind"))
                .toList();
        assertThat(api.column("/v1/jobs?name=behind", "id")).isEqualTo(ids);
        try (Connection rival = site.database();
                Statement statement = rival.createStatement()) {
            statement.execute("SELECT pg_advisory_lock(" + Locks.DRAIN + ")");
            ids.forEach(id -> api.post("/v1/jobs/" + id + "/cancel"));
        }
        assertThat(api.column("/v1/jobs?name=behind&state=cancelled", "id")).isEqualTo(ids);
        assertThat(ids)
                .allSatisfy(id -> assertThat(api.column("/v1/jobs/" + id + "/events", "type"))
                        .containsExactly("submitted", "cancelRequested", "ended"));
    }

    @Test
    void anEventThatCommitsLateIsNotSkipped() throws SQLException {
        String model = api.submit("true", "held", true, "name", "late");
        try (Connection slow = site.database();
                Statement statement = slow.createStatement()) {
            slow.setAutoCommit(false);
            statement.execute(
                    "INSERT INTO event_journal (persistence_id, sequence_number, writer, event_ser_id, event_ser_manifest, event_payload)"
                            + " SELECT 'job|777777', 1, writer, event_ser_id, event_ser_manifest,"
                            + " convert_to(jsonb_set(convert_from(event_payload, 'UTF8')::jsonb, '{id}', '\"777777\"')::text, 'UTF8')"
                            + " FROM event_journal WHERE persistence_id = 'job|" + model + "'");
            String overtaker = api.submit("true", "held", true, "name", "late");
            assertThat(api.column("/v1/jobs?name=late", "id")).containsExactly(model, overtaker);
            slow.commit();
            assertThat(api.column("/v1/jobs?name=late", "id")).containsExactly(model, overtaker, "777777");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            POST   | /v1/jobs              | {"command":["x"                             | 400 | malformed-json     | line 1
            POST   | /v1/jobs              | {"command":["x"],"colour":"red"}            | 400 | unknown-field      | colour
            POST   | /v1/jobs              | {"command":["x"],"memoryBytes":-5}          | 400 | invalid-value      | memoryBytes
            POST   | /v1/vms               | {"disks":[{"sizeBytes":-5}]}                | 400 | invalid-value      | sizeBytes
            POST   | /v1/vms               | {"disks":[{"image":"absent"}]}              | 400 | invalid-value      | absent
            POST   | /v1/images?name=tiny  | not a disk                                  | 400 | invalid-value      | sector
            POST   | /v1/images?name=../x  | not a disk                                  | 400 | invalid-value      | ../x
            POST   | /v1/jobs/1/cancel     | {"force":true}                              | 400 | unknown-field      | force
            POST   | /v1/jobs/99999/cancel | ''                                          | 404 | not-found          | 99999
            GET    | /v1/jobs/99999        | ''                                          | 404 | not-found          | 99999
            GET    | /v1/jobs/99999.1/logs | ''                                          | 404 | not-found          | 99999.1
            GET    | /v1/jobs/nameless     | ''                                          | 404 | not-found          | nameless
            POST   | /v1/vms/99999/stop    | ''                                          | 404 | not-found          | 99999
            GET    | /v1/hosts/nowhere     | ''                                          | 404 | not-found          | nowhere
            GET    | /v1/slots/local/99    | ''                                          | 404 | not-found          | local/99
            GET    | /v1/nothing           | ''                                          | 404 | not-found          | /v1/nothing
            PUT    | /v1/jobs              | {}                                          | 405 | method-not-allowed | PUT
            GET    | /v1/jobs?limit=0      | ''                                          | 400 | invalid-value      | limit
            GET    | /v1/jobs?cursor=x     | ''                                          | 400 | invalid-value      | cursor
            GET    | /v1/jobs?state=asleep | ''                                          | 400 | invalid-value      | asleep
            GET    | /v1/jobs?name=%00     | ''                                          | 400 | invalid-value      | control character
            GET    | /v1/jobs?colour=red   | ''                                          | 400 | unknown-field      | colour
            GET    | /v1/agents/local/link | ''                                          | 403 | forbidden          | credential
            """)
    void aBadRequestIsRefusedByNameAndStoresNothing(
            String method, String path, String body, int status, String code, String cause) throws SQLException {
        long before = stored();
        assertRefused(api.send(method, path, body, "Idempotency-Key", "refused"), status, code, cause);
        assertThat(stored()).isEqualTo(before);
        assertThat(site.data.resolve("server/images")).isEmptyDirectory();
    }

    @Test
    void anOversizedBodyIsRefusedWhetherOrNotItsLengthIsGiven() throws SQLException {
        long before = stored();
        HttpRequest.BodyPublisher sized =
                HttpRequest.BodyPublishers.ofString("{\"script\":\"" + "x".repeat(8 << 20) + "\"}");
        for (HttpRequest.BodyPublisher body : List.of(sized, HttpRequest.BodyPublishers.fromPublisher(sized))) {
            assertRefused(
                    api.send(api.request("/v1/jobs").POST(body), HttpResponse.BodyHandlers.ofString()),
                    413,
                    "too-large",
                    "1 MiB");
        }
        assertThat(stored()).isEqualTo(before);
    }

    @Test
    void everyDocumentedRouteExistsAndAllButTheProbesNeedAToken() throws SQLException {
        long before = stored();
        JsonNode paths = api.get("/v1/openapi.json").get("paths");
        assertThat(paths).hasSizeGreaterThan(25);
        paths.properties()
                .forEach(path -> path.getValue().properties().forEach(operation -> {
                    String url = path.getKey().replaceAll("\\{\\w+}", "1");
                    String method = operation.getKey().toUpperCase(Locale.ROOT);
                    if (operation.getValue().has("security")) {
                        // This server has no identity provider to sign in with.
                        assertThat(api.withToken(null).send(method, url, "").statusCode())
                                .isEqualTo(method.equals("GET") ? 200 : 404);
                    } else {
                        assertRefused(
                                api.withToken(null).send(method, url, method.equals("POST") ? HELD : ""),
                                401,
                                "unauthenticated",
                                "no token");
                        assertRefused(
                                api.withToken("wrong").send(method, url, ""), 401, "unauthenticated", "not one of");
                    }
                }));
        assertThat(stored()).isEqualTo(before);
    }

    private static void assertRefused(HttpResponse<String> answer, int status, String code, String cause) {
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(status);
        assertThat(answer.headers().firstValue("Content-Type")).hasValue("application/problem+json");
        assertThat(Api.parse(answer.body()).get("code").asText()).isEqualTo(code);
        assertThat(Api.parse(answer.body()).get("detail").asText()).contains(cause);
    }

    @Test
    void thePublishedOpenApiDocumentDescribesTheRoutesAsTheyAre() throws IOException {
        JsonNode document = api.get("/v1/openapi.json");
        Path fresh = Files.writeString(Path.of("target/openapi.json"), document.toPrettyString() + "\n");

        assertThat(Path.of("../docs/openapi.json"))
                .as("if the change is meant, and breaks no client, copy %s to docs/", fresh.toAbsolutePath())
                .hasSameTextualContentAs(fresh);
        assertThat(document.findValuesAsText("$ref"))
                .isNotEmpty()
                .noneMatch(reference -> document.at(reference.substring(1)).isMissingNode());
        // Two records have this name.
        assertThat(document.at("/components/schemas/Usage/properties").has("maxMemoryBytes"))
                .isTrue();
        assertThat(document.at("/components/schemas/UsageTotal/properties").has("queue"))
                .isTrue();
    }
}

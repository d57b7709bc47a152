package dev.drover.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Site;
import dev.drover.protocol.Secrets;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What VMs hold of the cluster's addresses and images. No guest need boot for that. */
class NetworksIT {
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

    private static HttpResponse<String> network(String name, String first, String last) {
        return api.send(
                "POST",
                "/v1/networks",
                Api.write(Map.of("name", name, "bridge", "br0", "firstIp", first, "lastIp", last)));
    }

    private static HttpResponse<String> create(String key, Object disk, Object... nics) {
        return api.send(
                "POST",
                "/v1/vms",
                Api.write(Map.of("disks", List.of(disk), "nics", List.of(nics))),
                "Idempotency-Key",
                key);
    }

    private static HttpResponse<String> on(String key, Object... nics) {
        return create(key, Map.of("sizeBytes", 1 << 20), nics);
    }

    @Test
    void vmsThatAreCreatedAtOnceAndTwiceOverEachGetOneAddressUntilTheyAreDeleted() {
        assertThat(network("small", "10.1.0.1", "10.1.0.8").statusCode()).isEqualTo(201);
        List<HttpResponse<String>> answers = IntStream.range(0, 20)
                .mapToObj(i -> CompletableFuture.supplyAsync(
                        () -> on("race" + i / 2, Map.of("network", "small")), task -> new Thread(task).start()))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
        List<JsonNode> made = answers.stream()
                .filter(answer -> answer.statusCode() == 201)
                .map(answer -> Api.parse(answer.body()))
                .toList();
        assertThat(answers)
                .filteredOn(answer -> answer.statusCode() != 201)
                .hasSize(4)
                .allMatch(answer -> answer.body().contains("has no address left"));
        assertThat(made.stream()
                        .map(vm -> vm.get("id") + vm.at("/nics/0/ip").asText())
                        .distinct())
                .hasSize(8);
        assertThat(api.column("/v1/networks/small/addresses?limit=3", "mac"))
                .hasSize(8)
                .doesNotHaveDuplicates()
                .startsWith("02:00:0a:01:00:01");
        assertThat(api.send("DELETE", "/v1/networks/small", "").body()).contains("in use by VM");
        api.post("/v1/vms/" + made.get(0).get("id").asText() + "/delete");
        assertThat(Api.parse(on("next", Map.of("network", "small")).body()).at("/nics/0/ip"))
                .isEqualTo(made.get(0).at("/nics/0/ip"));
        api.column("/v1/networks/small/addresses", "vm").forEach(vm -> api.post("/v1/vms/" + vm + "/delete"));
        assertThat(api.send("DELETE", "/v1/networks/small", "").statusCode()).isEqualTo(204);
    }

    @Test
    void aRefusedVmHoldsNothingAndRangesNeverOverlap() {
        assertThat(network("lan", "10.2.0.10", "10.2.0.20").statusCode()).isEqualTo(201);
        assertThat(network("lan", "10.2.0.10", "10.2.0.20").statusCode())
                .as("a repeat")
                .isEqualTo(201);
        assertThat(network("lan", "10.3.0.10", "10.3.0.20").body()).contains("already named");
        assertThat(network("twin", "10.2.0.20", "10.2.0.30").body()).contains("overlaps that of the network 'lan'");
        Map<String, String> first = Map.of("network", "lan", "ip", "10.2.0.10");
        assertThat(on("a", first, first).body()).contains("another of this VM's cards");
        assertThat(on("b", first, Map.of("network", "none")).body()).contains("no network 'none'");
        assertThat(on("c", first, Map.of("network", "lan", "ip", "10.2.0.9")).body())
                .contains("from 10.2.0.10 to 10.2.0.20");
        assertThat(api.get("/v1/networks/lan").get("leased").asInt()).isZero();
        assertThat(Api.parse(on("d", Map.of("network", "lan"), first).body())
                        .get("nics")
                        .findValuesAsText("ip"))
                .containsExactly("10.2.0.11", "10.2.0.10");
    }

    @Test
    void anImageIsCheckedAsItArrivesAndKeptWhileAVmUsesIt() {
        String bytes = "z".repeat(1 << 20);
        assertThat(api.send("POST", "/v1/images?name=base&sha256=00", bytes).body())
                .contains("What arrived has the SHA-256");
        assertThat(site.data.resolve("server/images")).isEmptyDirectory();
        assertThat(api.send("POST", "/v1/images?name=base&sha256=" + Secrets.hash(bytes), bytes)
                        .statusCode())
                .isEqualTo(201);
        String vm = Api.parse(create("user", Map.of("image", "base")).body())
                .get("id")
                .asText();
        assertThat(api.send("DELETE", "/v1/images/base", "").body()).contains("in use by VM " + vm);
        assertThat(api.get("/v1/vms/" + vm + "/why").at("/rulings/0/cause").asText())
                .isEqualTo("runs no VMs");
        api.post("/v1/vms/" + vm + "/delete");
        assertThat(api.send("DELETE", "/v1/images/base", "").statusCode()).isEqualTo(204);
        assertThat(site.data.resolve("server/images")).isEmptyDirectory();
        assertThat(Api.parse(create("user", Map.of("image", "base")).body())
                        .get("state")
                        .asText())
                .as("a late retry")
                .isEqualTo("deleted");
    }
}

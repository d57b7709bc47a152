package dev.drover.it.rig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A server and hosts h1, h2... that run VMs, each with its own libvirtd on a machine of a {@link Lan}. They have the
 * datastore {@code shared}, the network {@code lan}, and the images {@code linux} and {@code tiny}.
 */
public final class Farm implements AutoCloseable {
    public final List<Hypervisor> hosts = new ArrayList<>();
    public final Servers servers;
    /** Where the user types commands. */
    public final Site user;

    public final Path shared;
    public final Api api;

    public static void assumeRoot() {
        assumeTrue(Site.ROOT, "Only root's libvirtd can put guests on a bridge. Run this test as root.");
    }

    public Farm(int hostCount, String... agentFlags) throws IOException, InterruptedException {
        servers = Servers.onLan();
        user = servers.client;
        try {
            shared = Files.createDirectory(user.scratch.resolve("shared store"));
            servers.start(1, 0);
            api = servers.all.get(0).api();
            for (int i = 0; i < hostCount; i++) {
                Servers.Host host = servers.addHost(
                        "--libvirt",
                        "private",
                        "--accelerator",
                        "tcg",
                        "--datastore",
                        "shared=" + shared + ",unsafe-migration");
                host.flags.addAll(List.of(agentFlags));
                hosts.add(new Hypervisor(host));
                host.start();
            }
            Guests.addImage(user, "tiny");
            user.drover("image", "add", "linux", LinuxGuest.image().toString()).ok();
            api.post(
                    "/v1/networks",
                    Map.of("name", "lan", "bridge", "br0", "firstIp", "192.168.77.100", "lastIp", "192.168.77.199"));
            servers.awaitHostsUp();
        } catch (IOException | RuntimeException | AssertionError e) {
            servers.close();
            throw e;
        }
    }

    /** Creates a VM with a card on the LAN, and with these further fields as names and values. */
    public String create(String image, Object... fields) {
        return create(api, image, fields);
    }

    /** An ordinary user, who needs no Unix account to have VMs. */
    public Api addUser(String name) {
        api.post("/v1/users", Map.of("name", name, "role", "user"));
        return api.withToken(
                api.post("/v1/tokens", Map.of("user", name)).get("token").asText());
    }

    public String create(Api owner, String image, Object... fields) {
        Map<String, Object> spec = new HashMap<>(Map.of(
                "cpus",
                0.25,
                "memoryBytes",
                (image.equals("tiny") ? 16 : 128) << 20,
                "disks",
                List.of(Map.of("image", image)),
                "nics",
                List.of(Map.of("network", "lan"))));
        for (int i = 0; i < fields.length; i += 2) {
            spec.put((String) fields[i], fields[i + 1]);
        }
        return owner.post("/v1/vms", spec).get("id").asText();
    }

    public JsonNode vm(String id) {
        return api.get("/v1/vms/" + id);
    }

    public JsonNode act(String vm, String action) {
        return api.post("/v1/vms/" + vm + "/" + action);
    }

    /** Waits until the VM's latest operation is over, and gives that operation. */
    public JsonNode outcome(String vm) {
        JsonNode after = api.get("/v1/vms/" + vm + "/wait?timeoutSeconds=120&operation="
                + vm(vm).at("/operation/number").asLong());
        assertThat(after.at("/operation/state").asText()).as("%s", after).isIn("succeeded", "failed");
        return after.get("operation");
    }

    public Hypervisor hostOf(String vm) {
        String name = vm(vm).get("host").asText();
        return hosts.stream().filter(host -> host.name.equals(name)).findAny().orElseThrow();
    }

    public Hypervisor otherThan(Hypervisor one) {
        return hosts.stream().filter(host -> !host.equals(one)).findFirst().orElseThrow();
    }

    /** Starts the agents that are dead, and waits until the server has heard from the new ones. */
    public void revive() throws IOException {
        Map<String, Long> before = new HashMap<>();
        for (Hypervisor host : hosts) {
            if (!host.agent.isRunning()) {
                before.put(
                        host.name,
                        api.get("/v1/hosts/" + host.name).get("reconnects").asLong());
                host.agent.start();
            }
        }
        before.forEach((name, reconnects) -> Site.eventually()
                .alias(name + " reconnecting")
                .until(() -> api.get("/v1/hosts/" + name).get("reconnects").asLong() > reconnects));
        servers.awaitHostsUp();
    }

    /** Kills the agent if it was started with another value of this flag. {@link #revive} brings it back with this one. */
    public void change(Hypervisor host, String flag, String value) {
        List<String> flags = host.agent.flags;
        if (!flags.set(flags.indexOf(flag) + 1, value).equals(value)) {
            host.agent.kill();
        }
    }

    /** It runs where Drover says, and no other host has a domain, a QEMU or a slot for it. */
    public void awaitOnlyOn(Hypervisor home, String vm) {
        Site.eventually().untilAsserted(() -> {
            JsonNode view = vm(vm);
            assertThat(view.get("state").asText() + " on " + view.path("host").asText())
                    .as("%s", view)
                    .isEqualTo("running on " + home.name);
            for (Hypervisor host : hosts) {
                assertThat(host.state(vm))
                        .as("VM %s on %s", vm, host.name)
                        .isEqualTo(host.equals(home) ? "running" : "absent");
                assertThat(host.qemus(vm)).hasSize(host.equals(home) ? 1 : 0);
            }
            assertThat(api.list("/v1/slots"))
                    .filteredOn(slot -> slot.path("workload").asText().equals("vm/" + vm))
                    .extracting(slot -> slot.get("host").asText())
                    .containsExactly(home.name);
        });
    }

    /** For a VM in the shared datastore. */
    public void assertDisksSoundOnceStopped(String vm) {
        api.post("/v1/vms/" + vm + "/stop", Map.of("graceSeconds", 100));
        api.awaitVm(vm, "stopped");
        assertThat(vmFiles(shared))
                .filteredOn(file -> file.endsWith(".qcow2"))
                .isNotEmpty()
                .allSatisfy(disk -> user.run(List.of("qemu-img", "check", disk)).ok());
    }

    /** What a datastore holds for VMs. */
    public List<String> vmFiles(Path datastore) {
        return user.run(List.of("find", datastore.toString(), "-path", "*/vms/*"))
                .ok()
                .lines()
                .toList();
    }

    /** Deletes every VM, and fails if a domain, a process, a file, a port, an address or a slot stays. */
    public void clear() {
        clearAfterTakeover();
        Site.eventually().untilAsserted(() -> hosts.forEach(Hypervisor::assertKeepsNoVmFiles));
    }

    /** A host that lost a VM to another keeps its record and its serial log until its next sweep, so those may stay. */
    public void clearAfterTakeover() {
        List<String> vms = api.list("/v1/vms").stream()
                .filter(vm -> !vm.get("state").asText().equals("deleted"))
                .map(vm -> vm.get("id").asText())
                .toList();
        vms.forEach(vm -> act(vm, "delete"));
        vms.forEach(vm -> api.awaitVm(vm, "deleted"));
        Site.eventually().untilAsserted(() -> {
            assertThat(api.list("/v1/slots")).noneMatch(slot -> slot.has("workload"));
            assertThat(api.list("/v1/hosts"))
                    .allMatch(host -> host.at("/allocated/cpus").asDouble() == 0);
            assertThat(api.list("/v1/networks/lan/addresses")).isEmpty();
            assertThat(vmFiles(shared)).isEmpty();
            hosts.forEach(Hypervisor::assertEmpty);
        });
    }

    @Override
    public void close() {
        servers.close();
    }
}

package dev.drover.it.faults;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Servers;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/** Users who take tiny guests through create, stop, start and delete, and remember what they were told. */
public final class VmUsers {
    private static final Duration LONGEST_STEP = Duration.ofSeconds(25);

    private final Told told;
    private final Requests requests;
    private final AtomicInteger turn = new AtomicInteger();

    VmUsers(Servers servers, Told told) {
        this.told = told;
        requests = new Requests(servers, told);
    }

    /** One VM after another. A step that does not come about in time is followed by the next all the same. */
    void keepBusy(String user, Random random, BooleanSupplier enough) throws InterruptedException {
        for (int i = 0; !enough.getAsBoolean(); i++) {
            String name = user + i;
            if (create(name).isEmpty()) {
                Thread.sleep(2000);
                continue;
            }
            pursue(name, null, "running|failed", enough);
            dwell(random, enough);
            pursue(name, "stop", "stopped|failed", enough);
            pursue(name, "start", "running|failed", enough);
            dwell(random, enough);
            pursue(name, "delete", "deleted", enough);
        }
    }

    private static void dwell(Random random, BooleanSupplier enough) throws InterruptedException {
        for (int left = random.nextInt(12); left > 0 && !enough.getAsBoolean(); left--) {
            Thread.sleep(1000);
        }
    }

    /** Its disk is shared, so that it may start on any host, and read-only, so that no lock hides a second QEMU. */
    public Optional<String> create(String name) {
        Map<String, Object> spec = Map.of(
                "name",
                name,
                "cpus",
                0.1,
                "memoryBytes",
                16 << 20,
                "datastore",
                "shared",
                "disks",
                List.of(Map.of("image", "tiny", "readOnly", true)));
        Instant began = Instant.now();
        Optional<String> id = requests.create(turn.incrementAndGet(), "/v1/vms", name, spec, null);
        told.creates().put(name, new Told.Call(Span.since(began), id.orElse(null)));
        return id;
    }

    /** Repeats the action, if there is one, until it is acknowledged, and waits for one of the states. */
    private void pursue(String name, String action, String states, BooleanSupplier enough) throws InterruptedException {
        Instant until = Instant.now().plus(LONGEST_STEP);
        for (String next = action; Instant.now().isBefore(until) && !enough.getAsBoolean(); Thread.sleep(500)) {
            Optional<JsonNode> vm = call(name, told.creates().get(name).id(), next);
            if (vm.isPresent()) {
                next = null;
                if (Evidence.state(vm.get()).matches(states)) {
                    return;
                }
            }
        }
    }

    /** Takes the action, or with none only reads the VM. */
    public Optional<JsonNode> call(String name, String id, String action) {
        Instant began = Instant.now();
        Optional<JsonNode> vm = requests.send(
                turn.incrementAndGet(),
                action == null ? "GET" : "POST",
                "/v1/vms/" + id + (action == null ? "" : "/" + action),
                "stop".equals(action) ? "{\"graceSeconds\": 2}" : "",
                told.creates().get(name).span());
        vm.ifPresent(shown -> note(shown, began));
        return vm;
    }

    /** Notes how a VM was shown, in answer to a request that began then. */
    void note(JsonNode vm, Instant began) {
        if (Evidence.state(vm).equals("deleted")) {
            told.deleted().putIfAbsent(Evidence.name(vm), new Told.Call(Span.since(began), Evidence.id(vm)));
        }
    }
}

package dev.drover.cli.demo;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** All that the demo changes in the cluster, so that it can be put back at any moment, also from a signal's hook. */
final class ClusterChanges {
    private static final Duration LONGEST_CLEARING = Duration.ofMinutes(1);

    private final Client client;
    private final Terminal terminal;
    private final List<String> vms = new ArrayList<>();
    private final Set<String> unfinishedJobs = new LinkedHashSet<>();
    private final Map<String, String> hostsByLockspace = new LinkedHashMap<>();
    private final List<Path> files = new ArrayList<>();
    private boolean paused;
    private boolean cleared;

    ClusterChanges(Client client, Terminal terminal) {
        this.client = client;
        this.terminal = terminal;
    }

    synchronized void pause() {
        checkNotCleared();
        paused = true;
        client.send(Request.post("scheduler", "pause"));
    }

    synchronized void resume() {
        if (paused) {
            client.send(Request.post("scheduler", "resume"));
            paused = false;
        }
    }

    synchronized String createVm(Document spec) {
        String id = create("vms", spec);
        vms.add(id);
        return id;
    }

    synchronized String submitJob(Document spec) {
        String id = create("jobs", spec);
        unfinishedJobs.add(id);
        return id;
    }

    synchronized Path scratchFile(Path directory) throws IOException {
        checkNotCleared();
        Path file = Files.createFile(
                directory.resolve("demo-" + ProcessHandle.current().pid()));
        files.add(file);
        return file;
    }

    synchronized String createLockspace(String host, Document spec) {
        checkNotCleared();
        String name = client.send(Request.post("lockspaces").body(spec.with("host", host)))
                .text("name");
        hostsByLockspace.put(name, host);
        return name;
    }

    synchronized void jobEnded(String id) {
        unfinishedJobs.remove(id);
    }

    /** Ends the demo once a signal's hook has cleared up, so that what the hook removed is not reported as failed. */
    synchronized void checkNotCleared() {
        if (cleared) {
            throw Failure.failed("The demo was interrupted.");
        }
    }

    /** Takes every step even if one fails, and returns whether all succeeded. */
    synchronized boolean clear() {
        if (cleared) {
            return true;
        }
        cleared = true;
        Instant deadline = Instant.now().plus(LONGEST_CLEARING);
        List<Runnable> steps = new ArrayList<>();
        unfinishedJobs.forEach(id -> steps.add(() -> cancel(id)));
        vms.forEach(id -> steps.add(() -> client.send(Request.post("vms", id, "delete"))));
        steps.add(this::resume);
        vms.forEach(id -> steps.add(() -> Workloads.VMS.await(client, terminal, id, List.of("deleted"), deadline)));
        hostsByLockspace.forEach((name, host) -> steps.add(() -> {
            client.send(Request.post("hosts", host, "leave-lockspaces")
                    .body(Document.empty().with("names", List.of(name))));
            client.send(Request.delete("lockspaces", name));
        }));
        files.forEach(file -> steps.add(() -> file.toFile().delete()));
        boolean clean = true;
        for (Runnable step : steps) {
            try {
                step.run();
            } catch (Failure e) {
                terminal.error(e.getMessage());
                clean = false;
                if (e.status() == Failure.UNREACHABLE) {
                    terminal.note("Once it is up again, run 'drover scheduler resume' and delete the demo's VMs.");
                    break;
                }
            }
        }
        return clean;
    }

    private void cancel(String id) {
        try {
            client.send(Request.post("jobs", id, "cancel"));
        } catch (Failure e) {
            // A refusal means that the job ended first, which is as good.
            if (e.status() != Failure.FAILED) {
                throw e;
            }
        }
    }

    private String create(String collection, Document spec) {
        checkNotCleared();
        return client.send(Request.post(collection).body(spec).once(Request.randomKey()))
                .text("id");
    }
}

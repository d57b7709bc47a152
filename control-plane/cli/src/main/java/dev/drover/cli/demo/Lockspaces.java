package dev.drover.cli.demo;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.protocol.Durations;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** The demo's second part: the host joins many lockspaces at once, and releases them at once. */
record Lockspaces(Duration joining, Duration leaving) {
    static final int COUNT = 30;
    private static final long AREA_BYTES = 1 << 20;

    static Lockspaces perform(ClusterChanges changes, Client client, String host, Path dataDir) throws IOException {
        Path file = changes.scratchFile(dataDir);
        List<String> names = IntStream.range(0, COUNT)
                .mapToObj(number -> changes.createLockspace(
                        host,
                        Document.empty()
                                .with("name", file.getFileName() + "-" + (number + 1))
                                .with("path", file.toString())
                                .with("offsetBytes", number * AREA_BYTES)
                                .with("sectorBytes", 512)
                                .with("ioTimeoutSeconds", 2)))
                .toList();
        return new Lockspaces(
                timed(client, host, "join-lockspaces", names), timed(client, host, "leave-lockspaces", names));
    }

    private static Duration timed(Client client, String host, String action, List<String> names) {
        long began = System.nanoTime();
        client.send(Request.post("hosts", host, action)
                .body(Document.empty().with("names", names))
                .waiting(Duration.ofMinutes(1)));
        return Duration.ofNanos(System.nanoTime() - began);
    }

    String summary() {
        return "The host joined " + COUNT + " lockspaces in " + Durations.format(joining)
                + ", of which the protocol's one wait is 4s, and released them in " + Durations.format(leaving) + ".\n";
    }
}

package dev.drover.cli.reading;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Request;
import dev.drover.protocol.Resources;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** What the cluster has by name. A file can ask for things that only some sites have, and those are left out where they are unknown. */
public interface Site {
    /** For a dry run, which asks no server. */
    Site UNASKED = collection -> List.of(Resources.SCRATCH);

    /** Those in {@code resources} or {@code queues}. */
    List<String> names(String collection);

    /** The name as the cluster spells it. */
    default Optional<String> find(String collection, String name) {
        return names(collection).stream().filter(name::equalsIgnoreCase).max(Comparator.comparing(name::equals));
    }

    /** It is asked only if a file names such a thing. */
    static Site behind(Supplier<Client> client) {
        Map<String, List<String>> known = new HashMap<>();
        return collection -> known.computeIfAbsent(
                collection,
                first -> client.get().list(Request.get(collection)).stream()
                        .map(item -> item.text("name"))
                        .toList());
    }
}

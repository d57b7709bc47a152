package dev.drover.server.dispatch;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where work stands in line.
 *
 * @param name empty for a VM
 * @param qos a second queue that the job is in, which gives its priority
 * @param first an operator has put it ahead of all other work
 */
public record Queues(String name, @Nullable String qos, boolean first) {
    public List<String> all() {
        return qos == null ? List.of(name) : List.of(name, qos);
    }
}

package dev.drover.server.dispatch;

import dev.drover.protocol.Workload;
import java.util.List;
import java.util.stream.Stream;

/** The work that has room on a host, and the anti-affinity groups among it. */
public record Tenants(int vms, int jobs, List<String> groups) {
    public static final Tenants NONE = new Tenants(0, 0, List.of());

    public Tenants plus(Shape shape) {
        int vm = shape.kind() == Workload.Kind.VM ? 1 : 0;
        String group = shape.wants().group();
        return new Tenants(vms + vm, jobs + 1 - vm, group == null ? groups : Stream.concat(groups.stream(), Stream.of(group)).toList());
    }
}
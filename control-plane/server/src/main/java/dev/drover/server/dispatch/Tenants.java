package dev.drover.server.dispatch;

import dev.drover.protocol.Workload;
import dev.drover.protocol.api.LeaseUse;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The work that has room on a host, with the anti-affinity groups and the leases among it. */
public record Tenants(int vms, int jobs, List<String> groups, List<Holder> holders) {
public static final Tenants NONE = new Tenants(0, 0, List.of(), List.of());

/** The workload is absent while it is only proposed. */
public record Holder(LeaseUse use, @Nullable Workload workload) {}

public Tenants plus(Shape shape, @Nullable Workload workload) {
 int vm = shape.kind() == Workload.Kind.VM ? 1 : 0;
 return new Tenants(vms + vm, jobs + 1 - vm, extended(groups, Stream.ofNullable(shape.wants().group())), extended(holders, shape.wants().leases().stream().map(use -> new Holder(use, workload)))); }

private static <T> List<T> extended(List<T> known, Stream<T> more) { List<T> added = more.toList();
 return added.isEmpty() ? known : Stream.concat(known.stream(), added.stream()).toList(); }
}
package dev.drover.cli.slurmtools;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.classad.Expression;
import java.util.List;
import java.util.function.LongFunction;

/** A queue in Slurm's words, with the hosts that serve it. */
record Partition(String name, Document spec, List<SlurmNode> nodes) {
    static List<Partition> all(Client client, List<SlurmNode> nodes) {
        return client.list(Request.get("queues")).stream()
                .map(queue -> {
                    Document spec = queue.object("spec");
                    Expression requirements =
                            spec.has("requirements") ? Expression.parse(spec.text("requirements")) : null;
                    return new Partition(
                            queue.text("name"),
                            spec,
                            nodes.stream()
                                    .filter(node -> requirements == null || node.meets(requirements))
                                    .toList());
                })
                .toList();
    }

    boolean isDefault() {
        return name.equals(JobSpec.DEFAULT_QUEUE);
    }

    /** Of its {@code defaults} or its {@code limits}. */
    String size(String which, String field, LongFunction<String> spelling, String otherwise) {
        return spec.object(which).has(field) ? spelling.apply(spec.object(which).number(field)) : otherwise;
    }

    long total(String resource) {
        return nodes.stream().mapToLong(node -> node.total(resource)).sum();
    }

    String preemption() {
        return spec.is("preemptible") ? "REQUEUE" : "OFF";
    }
}

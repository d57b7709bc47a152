package dev.drover.agent.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.dialect.JobContext;
import dev.drover.agent.job.state.JobRecord;
import dev.drover.protocol.api.job.HostShare;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The part of a plan that lets a job's steps reach this host, and from its first host the others. */
final class StepsPlan {
    static final String FILE_VARIABLE = "DROVER_STEP_FILE";

    private StepsPlan() {}

    /** @param ranks how many tasks a step has on each host, unless it says otherwise */
    static void add(JobRecord plan, JobContext context, List<Long> ranks, Path file, String address, String key) {
        List<HostShare> shares = context.shares();
        Map<String, String> contacts = requireNonNullElse(context.order().stepContacts(), Map.of());
        IntFunction<String> described = place -> shares.get(place).host() + " "
                + JobContext.wholeCpus(shares.get(place).resources()) + " " + ranks.get(place) + " "
                + shares.get(place).resources().gpus();
        plan.add("stepFile", file)
                .add("stepProgram", context.bin().resolveSibling("libexec/drover-step"))
                .add("stepAddress", address)
                .add("stepKey", key)
                .add("stepHost", described.apply(context.place()))
                .add(
                        "otherStepHosts",
                        contacts.isEmpty()
                                ? null
                                : IntStream.range(1, shares.size())
                                        .mapToObj(place -> described.apply(place) + " "
                                                + contacts.getOrDefault(
                                                        shares.get(place).host(), "none") + "\n")
                                        .collect(Collectors.joining()));
    }
}

package dev.drover.it.faults;

import static dev.drover.it.faults.Evidence.id;
import static dev.drover.it.faults.Evidence.name;
import static dev.drover.it.faults.Evidence.state;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Compares what clients were told with what truly ran, and with what a cluster at rest lists. */
public record Checker(Evidence seen) {

    /** Each broken promise, in words. */
    public List<String> findings() {
        List<JsonNode> submitted =
                seen.jobs().stream().filter(job -> !Evidence.isMember(job)).toList();
        Stream<Map.Entry<String, String>> ran =
                seen.runs().stream().map(run -> Map.entry(run.submittedAs(), run.name()));
        return Stream.of(
                        lost("job", seen.told().submits(), submitted),
                        lost("VM", seen.told().creates(), seen.vms()),
                        idsGivenTwice("job", seen.told().submits(), submitted, ran),
                        idsGivenTwice("VM", seen.told().creates(), seen.vms(), Stream.empty()),
                        refused(),
                        new RunChecks(seen).findings(),
                        new ResultChecks(seen).findings(),
                        twoQemus(),
                        notDeleted(),
                        stillHeld())
                .flatMap(some -> some)
                .toList();
    }

    private Stream<String> lost(String kind, Map<String, Told.Call> calls, List<JsonNode> listed) {
        Map<String, List<String>> ids = listed.stream()
                .collect(Collectors.groupingBy(Evidence::name, Collectors.mapping(Evidence::id, Collectors.toList())));
        return calls.entrySet().stream().flatMap(asked -> {
            String name = asked.getKey();
            Told.Call call = asked.getValue();
            List<String> became = ids.getOrDefault(name, List.of());
            if (became.size() > 1) {
                return Stream.of(name + " was submitted under one key, and became " + kind + "s " + became);
            }
            return call.id() == null || became.contains(call.id()) || seen.mayBeForgotten(call)
                    ? Stream.empty()
                    : Stream.of(name + " was acknowledged as " + kind + " " + call.id() + ", and is lost");
        });
    }

    private static Stream<String> idsGivenTwice(
            String kind, Map<String, Told.Call> calls, List<JsonNode> listed, Stream<Map.Entry<String, String>> ran) {
        Stream<Map.Entry<String, String>> acknowledged = calls.entrySet().stream()
                .filter(asked -> asked.getValue().id() != null)
                .map(asked -> Map.entry(asked.getValue().id(), asked.getKey()));
        return Stream.of(acknowledged, listed.stream().map(one -> Map.entry(id(one), name(one))), ran)
                .flatMap(some -> some)
                .collect(Collectors.groupingBy(
                        Map.Entry::getKey,
                        Collectors.mapping(Map.Entry::getValue, Collectors.toCollection(TreeSet::new))))
                .entrySet()
                .stream()
                .filter(names -> names.getValue().size() > 1)
                .map(names -> "the id of " + kind + " " + names.getKey() + " was given to each of " + names.getValue());
    }

    private Stream<String> refused() {
        return seen.told().refusals().stream()
                .filter(refusal -> refusal.reliedOn() == null || !seen.faults().mayHaveErased(refusal.reliedOn()))
                .map(refusal -> "no fault excuses the answer to " + refusal.words());
    }

    private Stream<String> twoQemus() {
        return seen.qemus().stream()
                .flatMap(one -> seen.qemus().stream()
                        .filter(other -> one.vm().equals(other.vm())
                                && one.pid() < other.pid()
                                && one.alive().overlaps(other.alive()))
                        .map(other -> "VM " + one.vm() + " had two QEMUs at once: " + one + " and " + other));
    }

    /** The users delete every VM in the end. */
    private Stream<String> notDeleted() {
        return Stream.concat(
                seen.vms().stream()
                        .filter(vm -> !state(vm).equals("deleted"))
                        .map(vm -> name(vm) + " could not be deleted: " + vm),
                seen.told().deleted().values().stream()
                        .filter(shown -> !seen.mayBeForgotten(shown))
                        .flatMap(shown -> seen.qemus().stream()
                                .filter(qemu -> qemu.vm().equals(shown.id())
                                        && qemu.alive()
                                                .to()
                                                .isAfter(shown.span().to())))
                        .map(qemu -> "VM " + qemu.vm() + " was deleted, and left a QEMU: " + qemu));
    }

    private Stream<String> stillHeld() {
        return Stream.concat(
                seen.slots().stream()
                        .filter(slot -> slot.hasNonNull("workload"))
                        .map(slot -> "a slot is not free: " + slot),
                seen.hosts().stream()
                        .filter(host -> host.at("/allocated/cpus").asDouble() != 0)
                        .map(host -> "a host's ledger is not empty: " + host));
    }
}

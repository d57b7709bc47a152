package dev.drover.server.job;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.api.job.DependencySpec;
import dev.drover.protocol.api.job.JobSpec;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What {@code aftercorr} has an array's members wait for. Only those at the front of its line have any. */
public record MemberConditions(List<StartConditions.Condition> conditions) {
    static final MemberConditions NONE = new MemberConditions(List.of());

    /** For members that have just come to the front. */
    MemberConditions plus(JobSpec spec, List<Integer> indices) {
        return new MemberConditions(Stream.concat(
                        conditions.stream(),
                        spec.awaited().stream()
                                .filter(on -> on.type().equals(DependencySpec.CORRESPONDING))
                                .distinct()
                                .flatMap(on -> indices.stream()
                                        .map(index -> new StartConditions.Condition(
                                                new DependencySpec("afterok", new JobId(on.job(), index).toString()),
                                                StartConditions.Status.UNASKED))))
                .toList());
    }

    MemberConditions without(int index) {
        return new MemberConditions(conditions.stream()
                .filter(condition -> indexOf(condition) != index)
                .toList());
    }

    MemberConditions with(StartConditions.Condition next) {
        return new MemberConditions(all().with(next).conditions());
    }

    StartConditions all() {
        return new StartConditions(conditions, null);
    }

    StartConditions of(int index) {
        return new StartConditions(
                conditions.stream()
                        .filter(condition -> indexOf(condition) == index)
                        .toList(),
                null);
    }

    Set<Integer> waiting() {
        return conditions.stream().map(MemberConditions::indexOf).collect(Collectors.toSet());
    }

    Optional<Integer> broken() {
        return conditions.stream()
                .filter(condition -> condition.status() == StartConditions.Status.BROKEN)
                .findFirst()
                .map(MemberConditions::indexOf);
    }

    private static int indexOf(StartConditions.Condition condition) {
        return requireNonNull(JobId.parse(condition.on().job()).index());
    }
}

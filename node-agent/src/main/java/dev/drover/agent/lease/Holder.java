package dev.drover.agent.lease;

import dev.drover.agent.load.ProcessStat;
import dev.drover.agent.load.Processes;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** How the fence finds every process that may write under a workload's leases. The fields are those of evictor.c. */
public record Holder(List<String> fields) {
    public Holder {
        fields = List.copyOf(fields);
        if (fields.stream().anyMatch(field -> field.chars().anyMatch(Character::isISOControl))) {
            throw new IllegalArgumentException("the fence cannot be given a path that holds a control character");
        }
    }

    public static Holder of(List<ProcessStat.Id> processes) {
        return new Holder(processes.stream()
                .map(process -> "process=" + process.pid() + " " + process.started())
                .toList());
    }

    /** For one that is only processes. It drops those that have gone. */
    Holder plus(List<ProcessStat.Id> more) {
        Processes host = new Processes(Path.of("/proc"));
        Stream<ProcessStat.Id> living = fields.stream()
                .map(field -> field.split("[= ]", 3))
                .map(words -> new ProcessStat.Id(Long.parseLong(words[1]), Long.parseLong(words[2])))
                .filter(id -> host.find(id).isPresent());
        return of(Stream.concat(living, more.stream()).distinct().toList());
    }
}

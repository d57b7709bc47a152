package dev.drover.agent.lease;

import dev.drover.agent.load.ProcessStat;
import java.util.List;

/** How the fence finds every process that may write under a workload's leases. The fields are those of evictor.c. */
public record Holder(List<String> fields) {
public Holder {
 fields = List.copyOf(fields);
 if (fields.stream().anyMatch(field -> field.chars().anyMatch(Character::isISOControl))) {
  throw new IllegalArgumentException("the fence cannot be given a path that holds a control character"); } }

public static Holder of(List<ProcessStat.Id> processes) {
 return new Holder(processes.stream().map(process -> "process=" + process.pid() + " " + process.started()).toList()); }
}

package dev.drover.agent.vm;

import dev.drover.protocol.Usage;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Report;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What each VM's QEMU had used when it was last sampled, kept for the report of its end. An agent's restart forgets it. */
final class LastUse {
    private final Map<Attempt, Usage> sampled = new ConcurrentHashMap<>();

    void note(Attempt attempt, Usage usage) {
        sampled.put(attempt, usage);
    }

    void keepOnly(Set<Attempt> attempts) {
        sampled.keySet().retainAll(attempts);
    }

    Report filled(Report report) {
        if (!(report instanceof Report.VmReport vm) || vm.end() == null) {
            return report;
        }
        Report.VmEnd end = vm.end();
        return new Report.VmReport(
                vm.attempt(),
                vm.cloneStartedAt(),
                vm.cloneFinishedAt(),
                vm.datastoreId(),
                vm.endpoint(),
                vm.startedAt(),
                new Report.VmEnd(
                        end.at(),
                        end.failed(),
                        end.reason(),
                        end.departed(),
                        end.hostFault(),
                        sampled.get(vm.attempt())),
                vm.paused(),
                vm.diskFull(),
                vm.model());
    }
}

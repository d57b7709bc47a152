package dev.drover.agent.vm;

import dev.drover.agent.host.KernelFiles;
import dev.drover.agent.load.Meter;
import dev.drover.agent.load.ProcessStat;
import dev.drover.agent.load.Processes;
import dev.drover.protocol.Usage;
import dev.drover.protocol.agent.Attempt;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What each VM's QEMU has used, in all its threads. It asks nothing of libvirt, so it goes on while that hangs. */
final class VmMeter implements Meter {
    private final Supplier<Stream<VmRecord>> records;
    private final DomainXml domains;
    private final LastUse lastUse;
    private Map<Attempt, Use> last = Map.of();
    private double seconds;

    /** What the QEMUs before an attempt's latest reboot used. */
    private final Map<Attempt, Double> beforeReboot = new HashMap<>();

    VmMeter(Supplier<Stream<VmRecord>> records, DomainXml domains, LastUse lastUse) {
        this.lastUse = lastUse;
        this.records = records;
        this.domains = domains;
    }

    @Override
    public Reading read(Processes processes) {
        Map<Attempt, Use> now = new LinkedHashMap<>();
        for (VmRecord vm :
                records.get().filter(vm -> vm.startedAt() != null && !vm.over()).toList()) {
            Use before = last.get(vm.attempt());
            double earlier = before == null ? 0 : before.cpuSeconds();
            Optional<ProcessStat> qemu = Stream.ofNullable(before)
                    .flatMap(use -> use.processes().stream())
                    .findFirst()
                    .flatMap(known -> processes.find(known.id()));
            if (qemu.isEmpty()) {
                qemu = search(vm, processes);
                beforeReboot.put(vm.attempt(), earlier);
            }
            double base = beforeReboot.getOrDefault(vm.attempt(), 0.0);
            long peak = Math.max(
                    before == null ? 0 : before.maxMemoryBytes(),
                    qemu.flatMap(found -> KernelFiles.bytes(processes.file(found.pid(), "status"), "VmHWM:"))
                            .orElse(0L));
            List<ProcessStat> counted = qemu.stream().toList();
            long memory = qemu.map(ProcessStat::memoryBytes).orElse(0L);
            Use use = new Use(
                    vm.attempt(),
                    qemu.map(found -> base + found.ownSeconds()).orElse(earlier),
                    memory,
                    Math.max(peak, memory),
                    counted.size(),
                    counted,
                    null);
            seconds += use.cpuSeconds() - earlier;
            now.put(vm.attempt(), use);
            lastUse.note(vm.attempt(), new Usage(use.cpuSeconds(), use.maxMemoryBytes()));
        }
        last = now;
        lastUse.keepOnly(records.get()
                .filter(vm -> vm.phase() != VmRecord.Phase.FORGOTTEN)
                .map(VmRecord::attempt)
                .collect(Collectors.toSet()));
        beforeReboot.keySet().retainAll(now.keySet());
        return new Reading(seconds, 0, List.copyOf(now.values()));
    }

    /** This looks through all of the host's processes, so it is done only once for each boot. */
    private Optional<ProcessStat> search(VmRecord vm, Processes processes) {
        return processes.qemusOf(domains.name(vm.id())).max(Comparator.comparingLong(ProcessStat::ownTicks));
    }
}

package dev.drover.it.faults;

import dev.drover.it.rig.Lan;
import dev.drover.it.rig.Site;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Watches the hosts' processes for QEMUs, past Drover and libvirt. */
public final class Qemus {
    private static final Pattern GUEST = Pattern.compile("[^\0]*qemu-system[^\0]*\0.*?guest=drover-\\w+-(\\d+),");

    private final Map<String, String> hostNames;
    private final Map<List<Object>, Seen> seen = new LinkedHashMap<>();

    /** It was running for at least the span {@code alive}. */
    public record Seen(String vm, long pid, String host, Span alive) {
        Seen during(Instant from, Instant to) {
            return new Seen(vm, pid, host, new Span(from, to));
        }
    }

    /** The hosts are named by their network namespaces. */
    Qemus(Map<String, String> hostNames) {
        this.hostNames = hostNames;
    }

    /** Gives those that are running now. */
    public synchronized List<Seen> look() {
        List<Seen> found = ProcessHandle.allProcesses()
                .flatMap(process -> qemu(process.pid()).stream())
                .toList();
        // Only one that is there both before and after an instant was surely there at it.
        Instant now = Instant.now();
        return found.stream()
                .filter(qemu -> !Site.commandLine(qemu.pid()).isEmpty())
                .map(qemu -> seen.merge(
                        List.of(qemu.vm(), qemu.pid()),
                        qemu.during(now, now),
                        (earlier, again) -> earlier.during(earlier.alive().from(), now)))
                .toList();
    }

    private Optional<Seen> qemu(long pid) {
        String host = hostNames.get(Lan.namespaceOf(pid));
        Matcher guest = GUEST.matcher(host == null ? "" : Site.commandLine(pid));
        return guest.lookingAt() ? Optional.of(new Seen(guest.group(1), pid, host, null)) : Optional.empty();
    }

    synchronized List<Seen> all() {
        return List.copyOf(seen.values());
    }
}

package dev.drover.server.doctor;

import dev.drover.protocol.Finding;
import dev.drover.protocol.Workload;
import dev.drover.server.host.Host;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Names the work that waits for a silent host. */
public final class SilentHostChecks {
    private static final int MOST_NAMED = 5;

    private SilentHostChecks() {}

    public static List<Finding> of(List<Host> hosts) {
        return Stream.concat(
                        hosts.stream()
                                .filter(host -> !host.workInDoubt().isEmpty())
                                .map(SilentHostChecks::of),
                        hosts.stream().filter(Host::isAwaitedAfterRestore).map(SilentHostChecks::awaited))
                .toList();
    }

    private static Finding awaited(Host host) {
        return new Finding.Check(host.name(), "restore")
                .fault(
                        "It has yet to say what it ran before the restore, so the scheduler cannot be resumed.",
                        "Bring its agent back, with a new invitation if it is refused. Or power it off, and run drover host declare-off "
                                + host.name() + ".");
    }

    private static Finding of(Host host) {
        List<Workload> work = host.workInDoubt();
        String named = work.stream().limit(MOST_NAMED).map(Object::toString).collect(Collectors.joining(", "));
        return new Finding.Check(host.name(), "work")
                .fault(
                        "It is down, and may still be running " + named
                                + (work.size() > MOST_NAMED ? " and " + (work.size() - MOST_NAMED) + " more" : "")
                                + ". That work is not started elsewhere until the host is back or is known to be off.",
                        "Bring its agent back, or power it off and run drover host declare-off " + host.name()
                                + ". A server's --fence-command does that by itself.");
    }
}

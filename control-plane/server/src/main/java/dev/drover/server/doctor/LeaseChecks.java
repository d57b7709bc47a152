package dev.drover.server.doctor;

import dev.drover.protocol.Finding;
import dev.drover.protocol.api.lockspace.MembershipState;
import dev.drover.server.lockspace.HostLockspace;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Judges hosts' memberships of lockspaces, and says plainly what a host without a watchdog cannot promise. */
public final class LeaseChecks {
    private LeaseChecks() {}

    public static List<Finding> of(List<HostLockspace> members) {
        List<Finding> findings = new ArrayList<>();
        Map<String, Boolean> armed = new TreeMap<>();
        for (HostLockspace member : members) {
            if (member.memberStatus().state() == MembershipState.FAILED) {
                findings.add(new Finding.Check(member.host(), "leases")
                        .fault(
                                "It has failed in " + member.lockspace() + ": "
                                        + member.memberStatus().reason(),
                                "Check its way to " + member.terms().area().path() + ". It joins again by itself."));
            } else if (member.memberStatus().state() == MembershipState.JOINED) {
                armed.merge(member.host(), member.memberStatus().watchdog(), Boolean::logicalAnd);
            }
        }
        armed.forEach((host, watchdog) -> {
            Finding.Check fence = new Finding.Check(host, "fence");
            findings.add(
                    watchdog
                            ? fence.ok("A watchdog stands behind it.")
                            : fence.warning(
                                    "It has no watchdog: if its kernel hangs, or a holder is stuck in I/O, that holder may still write after its lease has gone to another host.",
                                    "Start its agent with --watchdog. Until then its work is taken over only once it is declared off, or where the software fence is accepted."));
        });
        return findings;
    }
}

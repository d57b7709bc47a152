package dev.drover.server.lockspace;

import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.api.lockspace.Holding;
import dev.drover.protocol.api.lockspace.MembershipState;
import dev.drover.server.dispatch.Membership;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Where a host stands in a lockspace, as far as is known. */
public record MemberStatus(
        MembershipState state,
        long generation,
        @Nullable String reason,
        boolean watchdog,
        List<Holding> holdings,
        Verdict verdict) {
    static final MemberStatus EMPTY = new MemberStatus(MembershipState.LEFT, 0, null, false, List.of(), Verdict.NONE);
    private static final int MOST_NAMED = 5;

    /** What the other members' scans have shown since the host last spoke. */
    public enum Verdict {
        NONE,
        DEAD,
        FORFEIT
    }

    static MemberStatus of(LockspaceNews.Standing said) {
        return new MemberStatus(
                said.state(), said.generation(), said.reason(), said.watchdog(), said.holdings(), Verdict.NONE);
    }

    MemberStatus in(MembershipState next, @Nullable String why) {
        return new MemberStatus(next, generation, why, watchdog, holdings, verdict);
    }

    MemberStatus dead(boolean forfeit) {
        return forfeit
                ? new MemberStatus(
                        MembershipState.FAILED,
                        generation,
                        "it is dead by the disk's evidence",
                        watchdog,
                        List.of(),
                        Verdict.FORFEIT)
                : new MemberStatus(
                        MembershipState.FAILED,
                        generation,
                        "it is dead by the disk's evidence, but had no watchdog, so its work waits until it returns or is declared off",
                        watchdog,
                        holdings,
                        Verdict.DEAD);
    }

    Membership.Standing standing(boolean wanted) {
        if (verdict == Verdict.FORFEIT) {
            return Membership.Standing.FORFEIT;
        }
        return state == MembershipState.JOINED
                ? Membership.Standing.IN
                : wanted || state != MembershipState.LEFT ? Membership.Standing.BETWEEN : Membership.Standing.OUT;
    }

    String holders() {
        return holdings.stream()
                        .limit(MOST_NAMED)
                        .map(held -> held.workload() + " holds " + held.lease())
                        .collect(Collectors.joining(", "))
                + (holdings.size() > MOST_NAMED ? ", and there are " + (holdings.size() - MOST_NAMED) + " more" : "");
    }
}

package dev.drover.server.host;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.HostFacts;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.host.HostState;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Membership;
import dev.drover.server.entity.Event;
import java.time.Instant;
import java.util.List;
import java.util.NavigableMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

public sealed interface HostEvent extends Event {

    record Registered(String name, String agentId, HostFacts facts, Instant at) implements HostEvent, Event.First {
        @Override
        public Host opened() {
            return new Host(
                    name,
                    1,
                    facts,
                    new Liveness(agentId, 0, HostState.DOWN, null, false, at),
                    Ledger.EMPTY,
                    Ownership.NEW,
                    Service.NORMAL,
                    Health.SOUND,
                    new Power(at, null),
                    Memberships.NONE);
        }
    }

    sealed interface Change extends HostEvent {
        Host evolve(Host host);
    }

    record Connected(String agentId, long epoch, HostFacts facts, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(facts)
                    .with(new Liveness(agentId, epoch, HostState.UP, null, false, at))
                    .with(host.service().then(Service.Standing.ON))
                    .with(new Power(at, null));
        }
    }

    /** An agent connected only to report the end of its work. */
    record ShutDown(long epoch, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(new Liveness(
                    host.liveness().agentId(), epoch, HostState.DOWN, "its agent was shut down", true, at));
        }
    }

    record StateChanged(HostState state, @Nullable String reason, Instant lastHeardAt, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            Host changed = host.with(host.liveness().in(state, reason, lastHeardAt));
            return state == HostState.UP ? changed.with(new Power(at, null)) : changed;
        }
    }

    record FellAsleep(Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.liveness().in(HostState.ASLEEP, null, at));
        }
    }

    record Waking(String why, Instant deadline, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.power().wakingUntil(deadline));
        }
    }

    record WakingFailed(String why, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            Liveness was = host.liveness();
            return host.with(host.power().wakingUntil(null))
                    .with(was.state() == HostState.ASLEEP ? was.in(HostState.DOWN, why, was.lastHeardAt()) : was);
        }
    }

    record LaunchFailed(Workload.Kind kind, int inARow, long claim, String why, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.health().with(kind, new Health.Streak(inARow, claim, why, at, null)));
        }
    }

    record SetAside(Workload.Kind kind, Instant until, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.health().with(kind, host.health().of(kind).asideUntil(until)));
        }
    }

    record Retried(Workload.Kind kind, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.health().with(kind, host.health().of(kind).asideUntil(null)));
        }
    }

    record Recovered(Workload.Kind kind, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.health().with(kind, null));
        }
    }

    record SetAsideForOwner(String owner, String why, Instant until, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.health().lacking(owner, new Health.Lack(why, until)));
        }
    }

    record RetriedForOwner(String owner, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.health().retriedFor(owner, at));
        }
    }

    record DrainStarted(@Nullable Instant deadline, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.service().with(new Service.Drain(deadline, false)));
        }

        @Override
        public @Nullable String why() {
            return deadline == null ? null : "until " + deadline;
        }
    }

    record DrainExpired(Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.service().with(new Service.Drain(null, true)));
        }
    }

    record Resumed(Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.service().with(null)).with(host.power().busy(at));
        }
    }

    record DeclaredOff(String by, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            Liveness was = host.liveness();
            Liveness off = new Liveness(
                    was.agentId(), was.epoch(), HostState.DOWN, "declared off by " + by, true, was.lastHeardAt());
            return host.with(off).with(host.service().then(Service.Standing.OFF));
        }
    }

    record Noted(String text, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.service().noted(text));
        }

        @Override
        public String why() {
            return text;
        }
    }

    /** The database had it as off or removed, but it may have come back in the time that was lost. */
    record Awaited(Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            Liveness was = host.liveness();
            return host.with(new Liveness(
                            was.agentId(),
                            was.epoch(),
                            HostState.DOWN,
                            "it was out of service before the restore",
                            true,
                            was.lastHeardAt()))
                    .with(host.service().then(Service.Standing.ON));
        }
    }

    record Measured(VmSupport.Storage storage, @Nullable List<String> abilities, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.facts().measured(storage, abilities));
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }

    record FactsChanged(HostFacts facts, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(facts);
        }

        @Override
        public @Nullable String why() {
            return facts.healthFault() != null ? facts.healthFault() : facts.hypervisorFault();
        }
    }

    record Removed(Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(Service.NORMAL.then(Service.Standing.REMOVED));
        }
    }

    record Restored(long epoch, @Nullable ForgottenClaims forgotten, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.ledger().inEra(epoch).with(forgotten));
        }
    }

    record StraysChanged(@Nullable ForgottenClaims forgotten, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.ledger().with(forgotten)).with(host.power().busy(at));
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }

    record Labelled(NavigableMap<String, String> labels, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.ownership().withLabels(labels));
        }

        @Override
        public String why() {
            return labels.entrySet().stream().map(Object::toString).collect(Collectors.joining(" "));
        }
    }

    record PolicyChanged(Ownership.Adopted adopted, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.ownership().with(adopted));
        }

        @Override
        public String why() {
            return "the policy for " + adopted.target() + " is in force";
        }
    }

    /** The policies have changed, but not for this host. */
    record PolicyConfirmed(long revision, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            Ownership.Adopted same = requireNonNull(host.ownership().adopted());
            return host.with(host.ownership().with(new Ownership.Adopted(revision, same.target(), same.policy())));
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }

    record OwnerArrived(String why, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.ownership().withOwner("its owner arrived when " + why));
        }
    }

    record OwnerLeft(String why, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.ownership().withOwner(null)).with(host.power().busy(at));
        }
    }

    /** The membership's own events tell the feed of this. */
    record MembershipChanged(String lockspace, Membership membership, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.memberships().with(lockspace, membership));
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }

    /** The slot's own events tell the feed of this. */
    record Granted(Grant grant, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.ledger().with(grant, at));
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }

    record WalltimeChanged(int slot, Ledger.Walltime walltime, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.ledger().with(slot, walltime));
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }

    record Reclaimed(int slot, Instant at) implements Change {
        @Override
        public Host evolve(Host host) {
            return host.with(host.ledger().without(slot)).with(host.power().busy(at));
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }
}

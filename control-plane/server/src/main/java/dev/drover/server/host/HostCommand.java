package dev.drover.server.host;

import dev.drover.protocol.HostFacts;
import dev.drover.protocol.PowerSaving;
import dev.drover.protocol.Processors;
import dev.drover.protocol.Resources;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.agent.Digest;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.host.HostState;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.policy.OwnerActivity;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a host hears from its link, and from users. */
public sealed interface HostCommand extends Command.For<Host> {

    /** An agent has said hello. */
    record Connect(String name, String connection, ToServer.Hello hello, long restoreEpoch)
            implements HostCommand, Command.Opening {
        @Override
        public Event.First open(Instant now) {
            return new HostEvent.Registered(name, hello.agentId(), hello.facts(), now);
        }

        @Override
        public Decision decideFor(Host host, Instant now) {
            return host.connect(this, now);
        }
    }

    /** The latest load, for one slot or for them all. Sent only to a host whose policy looks at it. */
    record Sampled(
            OwnerActivity owner,
            List<LoadSample.SlotUse> slots,
            @Nullable Integer onlySlot) implements HostCommand {

        @Override
        public Decision decideFor(Host host, Instant now) {
            return host.sampled(this);
        }
    }

    /** With a deadline, what is still there by then is evicted. */
    record Drain(@Nullable Long deadlineSeconds) implements HostCommand {

        @Override
        public Decision decideFor(Host host, Instant now) {
            return host.service().drain(deadlineSeconds, now);
        }
    }

    /** Ends a drain, and forgives failed launches. */
    record Resume() implements HostCommand {

        @Override
        public Decision decideFor(Host host, Instant now) {
            return host.service().resume(now).and(host.health().resume(now));
        }
    }

    record DeclareOff(String by) implements HostCommand {

        @Override
        public Decision decideFor(Host host, Instant now) {
            return host.service().declareOff(host, by, now);
        }
    }

    /** The site's fence command has run, for the link of this epoch. With no failure, the host is off. */
    record Fenced(long epoch, @Nullable String failure) implements HostCommand {

        @Override
        public Decision decideFor(Host host, Instant now) {
            return host.service().isRemoved()
                    ? Decision.NOTHING
                    : host.liveness().fenced(this, now);
        }
    }

    record Remove() implements HostCommand {

        @Override
        public Decision decideFor(Host host, Instant now) {
            return host.service().remove(host, now);
        }
    }

    /** An empty text takes the note away. */
    record Note(String text) implements HostCommand {

        @Override
        public Decision decideFor(Host host, Instant now) {
            return host.service().note(text, now);
        }
    }

    /** The database came from a backup. */
    record Restore(long epoch) implements HostCommand {

        @Override
        public Decision decideFor(Host host, Instant now) {
            return host.restoreKnown(epoch, now);
        }
    }

    /** It joined after the backup. It is listed as down, so that it can be waited for or declared off. */
    record Expect(String name, long epoch, boolean stillJoined) implements HostCommand, Command.Opening {
        @Override
        public Event.First open(Instant now) {
            HostFacts unknown = new HostFacts(
                    "unknown",
                    Resources.NONE,
                    new Processors(0, 0),
                    null,
                    "it has not connected since the restore",
                    VmSupport.PLAIN,
                    "unknown",
                    List.of(),
                    PowerSaving.NONE);
            return new HostEvent.Registered(name, "unknown", unknown, now);
        }

        @Override
        public Decision decideFor(Host host, Instant now) {
            return host.restore(epoch, now)
                    .and(
                            stillJoined && host.service().isRemoved()
                                    ? Decision.record(new HostEvent.Awaited(now))
                                    : Decision.NOTHING);
        }
    }

    record SinceBackup(long epoch, ToServer.SinceBackup news) implements HostCommand {

        @Override
        public Decision decideFor(Host host, Instant now) {
            return epoch == host.liveness().epoch() ? host.ledger().hear(host.name(), news, now) : Decision.NOTHING;
        }
    }

    /** What its agent has, on the link of this epoch. */
    record Reconcile(long epoch, Digest digest) implements HostCommand {

        @Override
        public Decision decideFor(Host host, Instant now) {
            return epoch == host.liveness().epoch() ? new Reconciler(host).compare(digest) : Decision.NOTHING;
        }
    }

    /** What its agent now finds, on the link of this epoch. */
    record UpdateFacts(long epoch, HostFacts facts) implements HostCommand {

        @Override
        public Decision decideFor(Host host, Instant now) {
            if (epoch != host.liveness().epoch() || host.liveness().shutDown() || facts.equals(host.facts())) {
                return Decision.NOTHING;
            }
            // Free space changes often, so it has a small event that the history leaves out.
            VmSupport vms = facts.vms();
            return Decision.record(
                    vms.storage() != null && facts.equals(host.facts().measured(vms.storage(), vms.abilities()))
                            ? new HostEvent.Measured(vms.storage(), vms.abilities(), now)
                            : new HostEvent.FactsChanged(facts, now));
        }
    }

    record Label(Map<String, String> set, List<String> remove) implements HostCommand {

        @Override
        public Decision decideFor(Host host, Instant now) {
            return host.ownership().label(this, now);
        }
    }

    /** The link's judgement of the agent's silence, where that differs from the host's state. */
    record ReportSilence(
            long epoch,
            HostState state,
            @Nullable String reason,
            @Nullable Instant lastHeardAt) implements HostCommand {

        @Override
        public Decision decideFor(Host host, Instant now) {
            return host.service().isRemoved()
                    ? Decision.NOTHING
                    : host.liveness().judge(this, now);
        }
    }
}

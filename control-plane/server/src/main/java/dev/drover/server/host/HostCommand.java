package dev.drover.server.host;

import dev.drover.protocol.HostFacts;
import dev.drover.protocol.PowerSaving;
import dev.drover.protocol.Processors;
import dev.drover.protocol.Resources;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.agent.Digest;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.HostState;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Event;
import dev.drover.server.policy.OwnerActivity;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a host hears from its link, and from users. */
public sealed interface HostCommand extends Command {

    /** An agent has said hello. */
    record Connect(String name, String connection, ToServer.Hello hello, long restoreEpoch)
            implements HostCommand, Command.Opening {
        @Override
        public Event.First open(Instant now) {
            return new HostEvent.Registered(name, hello.agentId(), hello.facts(), now);
        }
    }

    /** The latest load, for one slot or for them all. Sent only to a host whose policy looks at it. */
    record Sampled(
            OwnerActivity owner,
            List<LoadSample.SlotUse> slots,
            @Nullable Integer onlySlot) implements HostCommand {}

    /** With a deadline, what is still there by then is evicted. */
    record Drain(@Nullable Long deadlineSeconds) implements HostCommand {}

    /** Ends a drain, and forgives failed launches. */
    record Resume() implements HostCommand {}

    record DeclareOff(String by) implements HostCommand {}

    /** The site's fence command has run, for the link of this epoch. With no failure, the host is off. */
    record Fenced(long epoch, @Nullable String failure) implements HostCommand {}

    record Remove() implements HostCommand {}

    /** An empty text takes the note away. */
    record Note(String text) implements HostCommand {}

    /** The database came from a backup. */
    record Restore(long epoch) implements HostCommand {}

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
    }

    record SinceBackup(long epoch, ToServer.SinceBackup news) implements HostCommand {}

    /** What its agent has, on the link of this epoch. */
    record Reconcile(long epoch, Digest digest) implements HostCommand {}

    record Measured(VmSupport.Storage storage) implements HostCommand {}

    record Label(Map<String, String> set, List<String> remove) implements HostCommand {}

    /** The link's judgement of the agent's silence, where that differs from the host's state. */
    record Judge(
            long epoch,
            HostState state,
            @Nullable String reason,
            @Nullable Instant lastHeardAt) implements HostCommand {}
}

package dev.drover.server.host;

import dev.drover.protocol.HostFacts;
import dev.drover.protocol.api.HostState;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Event;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What a host hears from its link. */
public sealed interface HostCommand extends Command {

    /** An agent has said hello. */
    record Connect(String name, String connection, HostFacts facts, boolean leaving)
            implements HostCommand, Command.Opening {
        @Override
        public Event.First open(Instant now) {
            return new HostEvent.Registered(name, facts, now);
        }
    }

    /** The link's judgement of the agent's silence, where that differs from the host's state. */
    record Judge(
            long epoch,
            HostState state,
            @Nullable String reason,
            @Nullable Instant lastHeardAt) implements HostCommand {}
}

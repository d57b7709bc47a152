package dev.drover.server.vm;

import dev.drover.protocol.api.ImageView;
import dev.drover.protocol.api.VmSpec;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Event;
import java.time.Instant;
import java.util.List;

/** What users ask of a VM. */
public sealed interface VmCommand extends Command {

    /** It carries the images that the spec names, as they are at this moment. */
    record Create(String id, VmSpec spec, List<ImageView> images, String owner) implements VmCommand, Command.Opening {
        @Override
        public Event.First open(Instant now) {
            return new VmEvent.Created(id, spec, images, owner, now);
        }
    }

    record Start() implements VmCommand {}

    record Stop(long graceSeconds) implements VmCommand {}

    record Delete() implements VmCommand {}
}

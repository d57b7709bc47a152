package dev.drover.server.vm;

import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.VmResize;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Event;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What users ask of a VM. */
public sealed interface VmCommand extends Command {
    /** It carries the images that the spec names as they are at this moment, and the addresses that it has been leased. */
    record Create(String id, Blueprint blueprint, String owner) implements VmCommand, Command.Opening {
        @Override
        public Event.First open(Instant now) {
            return new VmEvent.Created(id, blueprint, owner, now);
        }
    }

    record Start() implements VmCommand {}

    record Stop(long graceSeconds) implements VmCommand {}

    record Delete() implements VmCommand {}

    /** The database came from a backup. */
    record Restore(long epoch) implements VmCommand {}

    record SetRouter(boolean on) implements VmCommand {}

    record Hold() implements VmCommand {}

    record Release() implements VmCommand {}

    record Pause(boolean on) implements VmCommand {}

    record Resize(VmResize sizes) implements VmCommand {}

    /** With no host, the scheduler chooses. */
    record Migrate(@Nullable String host) implements VmCommand {}

    record Reboot(long graceSeconds) implements VmCommand {}

    record TakeSnapshot(String name) implements VmCommand {}

    record Revert(String snapshot) implements VmCommand {}

    record DeleteSnapshot(String name) implements VmCommand {}

    record SaveDisk(int disk, String image) implements VmCommand {}
}

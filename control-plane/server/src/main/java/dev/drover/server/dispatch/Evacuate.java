package dev.drover.server.dispatch;

import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import java.time.Instant;

/** From a host that is draining to a VM on it, which migrates if it can. */
public record Evacuate(Grant grant) implements Command.For<Evacuate.Receiver> {
    public interface Receiver {
        Decision evacuate(Grant grant, Instant now);
    }

    @Override
    public Decision decideFor(Receiver vm, Instant now) {
        return vm.evacuate(grant, now);
    }
}

package dev.drover.server.dispatch;

import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import java.time.Instant;

/** To a VM that has local disks on a draining host, and no slot there. They move if it is stopped. */
public record EvacuateDisks(String host) implements Command.For<Evacuate.Receiver> {
    @Override
    public Decision decideFor(Evacuate.Receiver vm, Instant now) {
        return vm.evacuate(this, now);
    }
}

package dev.drover.server.dispatch;

import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import java.time.Instant;

/** To a VM whose host is draining or is about to be maintained. It migrates if it can. */
public record Evacuate(Grant grant, String why) implements Command.For<Evacuate.Receiver> {
    public interface Receiver {
        Decision evacuate(Evacuate order, Instant now);

        Decision evacuate(EvacuateDisks order, Instant now);
    }

    @Override
    public Decision decideFor(Receiver vm, Instant now) {
        return vm.evacuate(this, now);
    }
}

package dev.drover.server.dispatch;

import dev.drover.protocol.Workload;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import java.time.Instant;
import java.util.Map;

/** What the owner of the pools hears from work. Work takes its part once it has a slot, and starts only when it has it. */
public sealed interface PoolCommand extends Command.For<PoolCommand.Receiver> {
    interface Receiver {
        Decision take(Take command, Instant now);

        Decision giveBack(GiveBack command, Instant now);
    }

    interface Holder {
        Decision holdsPools(int attempt, Instant now);
    }

    /** It is {@code running} only if a restore has made the pools forget it, and is then counted whatever is left. */
    record Take(Workload work, int attempt, Map<String, Long> counts, boolean running) implements PoolCommand {
        @Override
        public Decision decideFor(Receiver pools, Instant now) {
            return pools.take(this, now);
        }

        public PendingMessage untilAnswered() {
            return PendingMessage.untilDone(new Mail(Address.POOLS, this));
        }
    }

    /** Nothing of this attempt, or of any before it, runs any more. */
    record GiveBack(Workload work, int attempt) implements PoolCommand {
        @Override
        public Decision decideFor(Receiver pools, Instant now) {
            return pools.giveBack(this, now);
        }

        public Mail mail() {
            return new Mail(Address.POOLS, this);
        }
    }

    /** To the work: its part is set aside. Work that no longer needs it gives it back, which mends a message that was lost. */
    record Held(Workload work, int attempt) implements Command.For<Holder> {
        @Override
        public Decision decideFor(Holder holder, Instant now) {
            return holder.holdsPools(attempt, now);
        }

        @Override
        public Decision whenAbsent() {
            return Decision.send(new GiveBack(work, attempt).mail());
        }
    }
}

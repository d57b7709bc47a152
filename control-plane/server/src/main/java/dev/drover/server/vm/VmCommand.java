package dev.drover.server.vm;

import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.vm.VmChange;
import dev.drover.protocol.api.vm.VmResize;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Payer;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What users ask of a VM. */
public sealed interface VmCommand extends Command.For<Vm> {
    /** It carries the images that the spec names as they are at this moment, and the addresses that it has been leased. */
    record Create(String id, Blueprint blueprint, Payer payer) implements VmCommand, Command.Opening {
        @Override
        public Event.First open(Instant now) {
            return new VmEvent.Created(id, blueprint, payer, now);
        }

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return Decision.NOTHING;
        }
    }

    record Start() implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return new Lifecycle(vm, now).start();
        }
    }

    record Stop(long graceSeconds) implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return new Lifecycle(vm, now).stop(graceSeconds);
        }
    }

    record Delete() implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return new Lifecycle(vm, now).delete();
        }
    }

    /** The database came from a backup. */
    record Restore(long epoch) implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return new Lifecycle(vm, now).restore(epoch);
        }
    }

    record Set(VmChange change) implements VmCommand {
        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return Decision.checked(() -> new VmSettings(vm, now).set(change));
        }
    }

    record Hold() implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return new Lifecycle(vm, now).hold();
        }
    }

    record Release() implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return new Lifecycle(vm, now).release();
        }
    }

    record Pause(boolean on) implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return new Lifecycle(vm, now).pause(on);
        }
    }

    record Resize(VmResize sizes) implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return Decision.checked(() -> new Lifecycle(vm, now).resize(sizes));
        }
    }

    /** The subject names its snapshot, image, datastore, change or target host. A migration with none goes where the scheduler chooses. */
    record Operate(VmOperation operation, @Nullable String subject) implements VmCommand {
        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return operation.applyTo(new OperationRequests(vm, subject, now));
        }
    }
}

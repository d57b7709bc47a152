package dev.drover.server.vm;

import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.Task;
import dev.drover.protocol.api.vm.VmResize;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What users ask of a VM. */
public sealed interface VmCommand extends Command.For<Vm> {
    /** It carries the images that the spec names as they are at this moment, and the addresses that it has been leased. */
    record Create(String id, Blueprint blueprint, String owner) implements VmCommand, Command.Opening {
        @Override
        public Event.First open(Instant now) {
            return new VmEvent.Created(id, blueprint, owner, now);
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

    record SetRouter(boolean on) implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return new Lifecycle(vm, now).setRouter(on);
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
            return new Lifecycle(vm, now).resize(sizes);
        }
    }

    /** With no host, the scheduler chooses. */
    record Migrate(@Nullable String host) implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return new Migration(vm, now).request(host);
        }
    }

    record Reboot(long graceSeconds) implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return new Operations(vm, now).reboot(graceSeconds);
        }
    }

    record TakeSnapshot(String name) implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return new Operations(vm, now).takeSnapshot(name);
        }
    }

    record Revert(String snapshot) implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return new Operations(vm, now).on(snapshot, Operation.Type.REVERT, Task.Revert::new);
        }
    }

    record DeleteSnapshot(String name) implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return new Operations(vm, now).on(name, Operation.Type.DELETE_SNAPSHOT, Task.DeleteSnapshot::new);
        }
    }

    record SaveDisk(int disk, String image) implements VmCommand {

        @Override
        public Decision decideFor(Vm vm, Instant now) {
            return new Operations(vm, now).saveDisk(disk, image);
        }
    }
}

package dev.drover.server.vm;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.drover.protocol.Usage;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.DevicesBuilder;
import dev.drover.protocol.agent.MachineModel;
import dev.drover.protocol.api.vm.HardwareSpec;
import dev.drover.protocol.api.vm.VmChange;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.protocol.api.vm.VmSpecBuilder;
import dev.drover.protocol.api.vm.VmState;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Payer;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A VM's lifecycle. The steps of a run, from {@link CloneStarted} to {@link Ended}, are stamped by the agent. */
public sealed interface VmEvent extends Event {
    record Created(
            String id,
            Blueprint blueprint,
            @JsonProperty("owner") Payer payer,
            Instant at) implements VmEvent, Event.First {
        @Override
        public Vm opened() {
            return new Vm(
                    id,
                    blueprint,
                    payer,
                    at,
                    VmPhase.begun(blueprint.spec().held()),
                    null,
                    null,
                    List.of(),
                    List.of(),
                    null,
                    List.of(),
                    null);
        }
    }

    sealed interface Change extends VmEvent
            permits RouterSet,
                    ModelKept,
                    Changed,
                    PoolsHeld,
                    DatastoreFilled,
                    Placed,
                    CloneStarted,
                    CloneFinished,
                    Started,
                    Ended,
                    Directed,
                    SuspendRequested,
                    ResumeRequested,
                    Paused,
                    Unpaused,
                    PauseConfirmed,
                    SnapshotDiscarded,
                    Held,
                    Released,
                    Resized,
                    Restored,
                    StartRequested,
                    RestartScheduled,
                    RestartCancelled,
                    Restarted,
                    StopRequested,
                    DeleteRequested,
                    Deleted,
                    OperationEvent {
        Vm evolve(Vm vm);
    }

    record PoolsHeld(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return VmBuilder.builder(vm).poolsHeld(true).build();
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }

    record Placed(Placement placement, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            Run run = Run.placed(placement, vm.run());
            return VmBuilder.builder(vm)
                    .poolsHeld(null)
                    .build()
                    .with(vm.life()
                            .given(placement)
                            .wanting(WantedState.RUN)
                            .in(run.cloned() ? VmState.STARTING : VmState.PREPARING, null))
                    .with(run);
        }
    }

    record CloneStarted(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.advanced(VmState.PREPARING, vm.latest().reached(Run.Step.CLONING));
        }
    }

    record CloneFinished(@Nullable String datastoreId, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.advanced(
                    VmState.STARTING,
                    vm.latest().reached(Run.Step.CLONED).with(new Run.Disks(Run.Disks.Extent.MADE, datastoreId, null)));
        }
    }

    record Started(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.advanced(VmState.RUNNING, vm.latest().started(at)).keepingNoOldCopy();
        }
    }

    /** It is diskless if its host says that it never got as far as making them. */
    record Ended(
            boolean failed,
            String reason,
            boolean diskless,
            @Nullable Usage usage,
            Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            Run run = vm.current();
            Vm ended = run == null ? vm : vm.with((diskless ? run.with(Run.Disks.NONE) : run).reached(Run.Step.ENDED));
            boolean preempted = run != null && run.directive().evicts();
            return vm.life().isBeingDeleted()
                    ? ended
                    : ended.with(vm.life()
                            .in(
                                    failed ? VmState.FAILED : VmState.STOPPED,
                                    preempted
                                            ? "preempted: "
                                                    + vm.latest().directive().why()
                                            : reason));
        }
    }

    /** The slot's policy has spoken. */
    sealed interface Directed extends Change {
        Directive directive();

        @Override
        default String why() {
            return directive().why();
        }

        @Override
        default Vm evolve(Vm vm) {
            return vm.with(vm.latest().directed(directive()));
        }
    }

    record Suspended(Directive directive, Instant at) implements Directed {}

    record Continued(Directive directive, Instant at) implements Directed {}

    /** A preempted VM is stopped, and stays so until its user starts it. */
    record Preempted(Directive directive, Instant at) implements Directed {
        @Override
        public Vm evolve(Vm vm) {
            return Directed.super
                    .evolve(vm)
                    .stopping(
                            new WantedState(WantedState.Goal.STOP, directive.graceSeconds()),
                            "being preempted: " + directive.why());
        }
    }

    record SuspendRequested(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.latest().paused(true));
        }
    }

    record ResumeRequested(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.latest().paused(false));
        }
    }

    /** Its agent has seen the guest stand still. */
    record Paused(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.latest().seen(true));
        }
    }

    record Unpaused(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.latest().seen(false));
        }
    }

    /** Its agent's first word on that, where it changes nothing that is shown. */
    record PauseConfirmed(boolean paused, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.latest().seen(paused));
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }

    /** A snapshot's create or delete did not succeed, so the disks may hold all, some or none of it. */
    record SnapshotDiscarded(String name, long number, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.withSnapshots(vm.snapshots().stream()
                            .filter(snapshot -> snapshot.number() != number)
                            .toList())
                    .with(vm.latest().with(vm.latest().disks().discarding(number)));
        }

        @Override
        public String why() {
            return "what is left of the snapshot " + name + " is removed at the next start";
        }
    }

    record Held(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.life().in(VmState.HELD, null));
        }
    }

    record Released(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.life().queuedAgain());
        }
    }

    record RouterSet(boolean on, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.blueprint()
                    .with(DevicesBuilder.builder(vm.blueprint().devices())
                            .nics(vm.blueprint().nics().stream()
                                    .map(nic -> nic.asRouter(on))
                                    .toList())
                            .build()));
        }
    }

    /** It gets the same machine and processor from now on, wherever it runs. */
    record ModelKept(MachineModel model, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            HardwareSpec kept = requireNonNull(vm.spec().hardware()).keeping(model.machine(), model.cpu());
            return vm.with(vm.blueprint()
                    .with(VmSpecBuilder.builder(vm.spec()).hardware(kept).build()));
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }

    record Changed(VmChange change, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return VmBuilder.builder(vm)
                    .blueprint(vm.blueprint().with(VmSettings.changed(vm.spec(), change)))
                    .payer(change.owner() == null ? vm.payer() : new Payer(change.owner(), change.account()))
                    .build();
        }
    }

    /** QEMU has paused its guest, which could not write to its disk; or there is room again. */
    record DatastoreFilled(boolean full, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.latest().filled(full));
        }

        @Override
        public String why() {
            return full ? "its datastore is full" : "its datastore has room again";
        }
    }

    record Resized(VmSpec spec, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.blueprint().with(spec));
        }
    }

    record Restored(long epoch, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.life().inEra(epoch));
        }
    }

    record StartRequested(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.life().queuedAgain().restarting(0, null));
        }
    }

    record RestartScheduled(int inARow, Instant due, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.life().restarting(inARow, due));
        }
    }

    record RestartCancelled(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.life().restarting(0, null));
        }
    }

    record Restarted(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.with(vm.life().queuedAgain());
        }
    }

    record StopRequested(long graceSeconds, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.stopping(new WantedState(WantedState.Goal.STOP, graceSeconds), "being stopped");
        }
    }

    record DeleteRequested(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.stopping(WantedState.DELETE, "being deleted");
        }
    }

    record Deleted(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            Vm deleted = vm.with(vm.life().in(VmState.DELETED, null))
                    .withSnapshots(List.of())
                    .keepingNoOldCopy();
            return vm.run() == null ? deleted : deleted.with(vm.latest().reached(Run.Step.ENDED));
        }
    }
}

package dev.drover.server.vm;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.api.ImageView;
import dev.drover.protocol.api.VmSpec;
import dev.drover.protocol.api.VmState;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Event;
import java.time.Instant;
import java.util.List;

/** The steps of a run, from {@link CloneStarted} to {@link Ended}, are stamped by the agent. */
public sealed interface VmEvent extends Event {

    record Created(String id, VmSpec spec, List<ImageView> images, String owner, Instant at)
            implements VmEvent, Event.First {
        @Override
        public Vm opened() {
            return new Vm(id, spec, images, owner, at, VmState.PENDING, null, Wish.RUN, Ticket.FIRST, null);
        }
    }

    sealed interface Change extends VmEvent {
        Vm evolve(Vm vm);
    }

    record Placed(Placement placement, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            boolean cloned = vm.run() != null && vm.run().cloned();
            return vm.wanted()
                    .advanced(
                            cloned ? VmState.STARTING : VmState.PREPARING,
                            new Run(placement, Run.Step.PLACED, cloned, null, Directive.NONE));
        }
    }

    record CloneStarted(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.advanced(VmState.PREPARING, requireNonNull(vm.run()).reached(Run.Step.CLONING));
        }
    }

    record CloneFinished(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.advanced(VmState.STARTING, requireNonNull(vm.run()).reached(Run.Step.CLONED));
        }
    }

    record Started(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            Run run = requireNonNull(vm.run());
            return vm.advanced(run.directive().suspends() ? VmState.SUSPENDED : VmState.RUNNING, run.started(at));
        }
    }

    record Ended(boolean failed, String reason, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            if (vm.wish().goal() == Wish.Goal.DELETE) {
                return vm.ended(vm.state(), vm.reason());
            }
            Directive told = vm.state() == VmState.STOPPING
                            && vm.run() != null
                            && vm.run().isBefore(Run.Step.ENDED)
                    ? vm.run().directive()
                    : Directive.NONE;
            return vm.ended(
                    failed ? VmState.FAILED : VmState.STOPPED, told.evicts() ? "preempted: " + told.why() : reason);
        }
    }

    /** The slot's policy has spoken. */
    sealed interface Directed extends Change {
        Directive directive();

        @Override
        default String why() {
            return directive().why();
        }
    }

    record Suspended(Directive directive, Instant at) implements Directed {
        @Override
        public Vm evolve(Vm vm) {
            return vm.directed(
                    vm.state() == VmState.RUNNING ? VmState.SUSPENDED : vm.state(),
                    directive.why(),
                    vm.wish(),
                    directive);
        }
    }

    record Continued(Directive directive, Instant at) implements Directed {
        @Override
        public Vm evolve(Vm vm) {
            return vm.directed(
                    vm.state() == VmState.SUSPENDED ? VmState.RUNNING : vm.state(), null, vm.wish(), directive);
        }
    }

    /** A preempted VM is stopped, and stays so until its user starts it. */
    record Preempted(Directive directive, Instant at) implements Directed {
        @Override
        public Vm evolve(Vm vm) {
            return vm.directed(
                    VmState.STOPPING,
                    "being preempted: " + directive.why(),
                    new Wish(Wish.Goal.STOP, directive.graceSeconds()),
                    directive);
        }
    }

    record StartRequested(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.queuedAgain();
        }
    }

    record StopRequested(long graceSeconds, Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.stopping(new Wish(Wish.Goal.STOP, graceSeconds), "being stopped");
        }
    }

    record DeleteRequested(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.stopping(Wish.DELETE, "being deleted");
        }
    }

    record Deleted(Instant at) implements Change {
        @Override
        public Vm evolve(Vm vm) {
            return vm.ended(VmState.DELETED, null);
        }
    }
}

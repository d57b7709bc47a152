package dev.drover.server.api.http;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.CountedProcess;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.host.SlotView;
import dev.drover.protocol.api.job.JobView;
import dev.drover.protocol.api.vm.VmView;
import dev.drover.server.auth.Caller;
import dev.drover.server.entity.Owned;
import dev.drover.server.entity.State;
import dev.drover.server.vm.Vm;
import org.jspecify.annotations.Nullable;

/** What is kept from a caller who is neither the owner of some work nor an operator. That includes a reason, which can quote a path. */
public final class Privacy {
    private static final String HIDDEN = "(hidden)";

    private Privacy() {}

    public static String owner(State work) {
        return ((Owned) work).owner();
    }

    /** Gives the work back, if the caller may change it and read its output. */
    public static State own(Caller caller, State work) {
        requireOwner(
                caller, (work instanceof Vm ? "VM " : "Job ") + work.summary().id(), owner(work));
        return work;
    }

    public static void requireOwner(Caller caller, String what, String owner) {
        if (!caller.actsFor(owner)) {
            throw new Refusal(Refusal.Code.FORBIDDEN, what + " belongs to " + owner + ".", "Ask them, or an operator.")
                    .exception();
        }
    }

    /** Every handler's result passes through here, so that no route can forget a job or a VM. {@link JobTexts} does the same for its lists. */
    static @Nullable Object shown(Caller caller, @Nullable Object result) {
        if (result instanceof Page<?> page) {
            return Pages.map(page, item -> requireNonNull(shown(caller, item)));
        } else if (result instanceof JobView job && !caller.actsFor(job.owner())) {
            return job.with(job.spec().bare(), null);
        } else if (result instanceof VmView vm && !caller.actsFor(vm.owner())) {
            return new VmView(
                    vm.id(),
                    vm.spec().bare(),
                    vm.owner(),
                    vm.state(),
                    null,
                    vm.attempt(),
                    vm.host(),
                    vm.slot(),
                    vm.nics(),
                    vm.snapshots(),
                    null,
                    vm.createdAt(),
                    vm.startedAt(),
                    vm.staleReason());
        }
        return result;
    }

    public static Page<EventView> history(Caller caller, State work, Page<EventView> events) {
        return caller.actsFor(owner(work)) ? events : Pages.map(events, Privacy::hidden);
    }

    public static EventView hidden(EventView event) {
        return new EventView(
                event.position(),
                event.kind(),
                event.id(),
                event.type(),
                event.at(),
                event.state(),
                event.host(),
                null,
                event.by());
    }

    public static SlotView hidden(SlotView slot) {
        return new SlotView(
                slot.id(),
                slot.host(),
                slot.state(),
                slot.activity(),
                slot.reason(),
                slot.since(),
                slot.workload(),
                slot.resources(),
                slot.load(),
                slot.loadOneMinute(),
                slot.cpuSeconds(),
                slot.memoryBytes(),
                slot.maxMemoryBytes(),
                slot.processCount(),
                slot.unkillable() == null ? null : hidden(slot.unkillable()),
                slot.processes() == null
                        ? null
                        : slot.processes().stream().map(Privacy::hidden).toList(),
                slot.samples(),
                slot.observedAt(),
                slot.staleReason());
    }

    private static CountedProcess hidden(CountedProcess process) {
        return new CountedProcess(process.pid(), HIDDEN, process.state(), process.cpuSeconds(), process.memoryBytes());
    }
}

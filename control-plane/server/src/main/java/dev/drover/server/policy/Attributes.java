package dev.drover.server.policy;

import dev.drover.protocol.Resources;
import dev.drover.protocol.api.host.HostAd;
import dev.drover.protocol.classad.Value;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a policy's expressions can read: MY is the slot, and TARGET is the job or the VM. */
public final class Attributes {
    private static final long MIB = 1 << 20;

    private Attributes() {}

    /** The slot's own part of MY. The state and the activity are HTCondor's words, such as Claimed and Busy. */
    public record OfSlot(
            int number,
            String state,
            String activity,
            Instant enteredState,
            Instant enteredActivity,
            @Nullable Instant claimedAt) {}

    /** All of TARGET. The scheduler groups demand by these, so that one refusal stands for all work that is alike. */
    public record OfWork(String owner, boolean vm, boolean rerunnable, Resources needs) {}

    static Map<String, Value> my(OfSlot slot, Conditions around, Instant now) {
        OwnerActivity owner = around.owner();
        Map<String, Value> my = new LinkedHashMap<>();
        my.put("Name", Value.of(around.host() + "/" + slot.number()));
        my.put("Machine", Value.of(around.host()));
        my.put("SlotID", Value.of(slot.number()));
        my.put("State", Value.of(slot.state()));
        my.put("Activity", Value.of(slot.activity()));
        my.put("EnteredCurrentState", time(slot.enteredState()));
        my.put("EnteredCurrentActivity", time(slot.enteredActivity()));
        my.put("JobStart", slot.claimedAt() == null ? Value.UNDEFINED : time(slot.claimedAt()));
        my.put("CurrentTime", time(now));
        my.put("ClockMin", Value.of(owner.clockMinute()));
        my.put("ClockDay", Value.of(owner.clockDay()));
        my.put("KeyboardIdle", Value.of(owner.keyboardIdleSeconds()));
        my.put("ConsoleIdle", Value.of(owner.keyboardIdleSeconds()));
        my.put("CondorLoadAvg", load(around.load()));
        my.put("LoadAvg", load(around.load() + around.ownerShare()));
        my.put("TotalCondorLoadAvg", load(around.slotsLoad()));
        my.put("TotalLoadAvg", load(around.slotsLoad() + owner.load()));
        my.put("OwnerLoad", load(owner.load()));
        my.put("CpuIsBusy", Value.of(owner.busySeconds() > 0));
        my.put("CpuBusyTime", Value.of(owner.busySeconds()));
        my.put("CpuIdleTime", Value.of(owner.idleSeconds()));
        my.put("MemoryUsage", Value.of(around.memoryBytes() / MIB));
        HostAd.resources(my, "", around.share());
        HostAd.resources(my, "Total", around.capacity());
        return my;
    }

    public static Map<String, Value> target(OfWork work) {
        Map<String, Value> target = new LinkedHashMap<>();
        target.put("Owner", Value.of(work.owner()));
        target.put("IsVm", Value.of(work.vm()));
        target.put("Rerunnable", Value.of(work.rerunnable()));
        HostAd.resources(target, "Request", work.needs());
        return target;
    }

    private static Value time(Instant time) {
        return Value.of(time.getEpochSecond());
    }

    /** Rounded, so that the values which a transition records are the very ones that were compared. */
    private static Value load(double cpus) {
        return Value.of(Math.round(cpus * 1000) / 1000.0);
    }
}

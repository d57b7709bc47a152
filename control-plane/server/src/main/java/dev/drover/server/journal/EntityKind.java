package dev.drover.server.journal;

import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.State;
import dev.drover.server.host.Host;
import dev.drover.server.host.HostEvent;
import dev.drover.server.job.ArrayEvent;
import dev.drover.server.job.Job;
import dev.drover.server.job.JobArray;
import dev.drover.server.job.JobEvent;
import dev.drover.server.lockspace.HostLockspace;
import dev.drover.server.lockspace.Lockspace;
import dev.drover.server.lockspace.LockspaceEvent;
import dev.drover.server.lockspace.MembershipEvent;
import dev.drover.server.policy.assignment.Policies;
import dev.drover.server.pool.Pools;
import dev.drover.server.scheduler.SchedulerPause;
import dev.drover.server.scheduler.SchedulingSettings;
import dev.drover.server.slot.Slot;
import dev.drover.server.slot.SlotEvent;
import dev.drover.server.vm.Vm;
import dev.drover.server.vm.VmEvent;

/** The journalled actors: what each stores, and what it is before its first event. */
public enum EntityKind {
    JOB(Address.Type.JOB, Job.class, JobEvent.class, false),
    ARRAY(Address.Type.ARRAY, JobArray.class, ArrayEvent.class, true),
    VM(Address.Type.VM, Vm.class, VmEvent.class, false),
    SLOT(Address.Type.SLOT, Slot.class, SlotEvent.class, true),
    HOST(Address.Type.HOST, Host.class, HostEvent.class, true),
    LOCKSPACE(Address.Type.LOCKSPACE, Lockspace.class, LockspaceEvent.class, true),
    MEMBERSHIP(Address.Type.MEMBERSHIP, HostLockspace.class, MembershipEvent.class, true),
    POLICIES(Address.Type.POLICIES, Policies.class, Policies.Change.class, true),
    RULES(Address.Type.RULES, SchedulingSettings.class, SchedulingSettings.Change.class, true),
    POOLS(Address.Type.POOLS, Pools.class, Pools.Change.class, true),
    SWITCH(Address.Type.SWITCH, SchedulerPause.class, SchedulerPause.Change.class, false);

    private final Address.Type type;
    private final Class<? extends State> stateClass;
    private final Class<? extends Event> eventClass;
    private final boolean snapshots;

    EntityKind(
            Address.Type type,
            Class<? extends State> stateClass,
            Class<? extends Event> eventClass,
            boolean snapshots) {
        this.type = type;
        this.stateClass = stateClass;
        this.eventClass = eventClass;
        this.snapshots = snapshots;
    }

    public static EntityKind of(Address address) {
        return valueOf(address.type().name());
    }

    public Address.Type type() {
        return type;
    }

    public Class<? extends State> stateClass() {
        return stateClass;
    }

    Class<? extends Event> eventClass() {
        return eventClass;
    }

    /** An actor with few events has no snapshots, which spares each new one a look-up. */
    public boolean takesSnapshots() {
        return snapshots;
    }

    /** How long it stays in memory with nothing to do. Work comes by the thousand, and is best gone before a collection. */
    public long idleMillis() {
        return switch (this) {
            case JOB, ARRAY, VM -> 1000;
            case SLOT, MEMBERSHIP -> 10_000;
            case HOST, LOCKSPACE, POLICIES, RULES, POOLS, SWITCH -> 60_000;
        };
    }

    public State emptyState(String id) {
        return switch (this) {
            case JOB, ARRAY, VM, HOST, LOCKSPACE, MEMBERSHIP -> new Absent();
            case SLOT -> Slot.unused(id);
            case POLICIES -> Policies.EMPTY;
            case RULES -> SchedulingSettings.UNTOUCHED;
            case POOLS -> Pools.NONE;
            case SWITCH -> SchedulerPause.UNTOUCHED;
        };
    }
}

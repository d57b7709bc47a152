package dev.drover.server.vm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Usage;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.agent.VolumeFile;
import dev.drover.protocol.api.vm.SnapshotView;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.protocol.api.vm.VmState;
import dev.drover.protocol.api.vm.VmView;
import dev.drover.server.dispatch.Evacuate;
import dev.drover.server.dispatch.EvacuateDisks;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.PoolCommand;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Charge;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Owned;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.Summary;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A VM. It has the last word on its own lifecycle, and so on running in at most one place at a time. Its rules are in
 * {@link Lifecycle}, {@link VmAttempts}, {@link OperationRequests}, {@link Operations}, {@link DeviceRules}, {@link VmSettings}, {@link MigrationRequests} and
 * {@link Migration}.
 *
 * @param leftovers the targets of migrations that failed, which hold their slots until they are known to be empty
 * @param poolsHeld what it asks of the pools is set aside for this run, which goes on through a migration
 * @param changeKey that of the request for its last change of devices
 */
@RecordBuilder
public record Vm(
        String id,
        Blueprint blueprint,
        @JsonProperty("owner") Payer payer,
        Instant createdAt,
        VmPhase life,
        @Nullable Run run,
        @Nullable Operation operation,
        List<SnapshotView> snapshots,
        List<Placement> leftovers,
        @Nullable Boolean poolsHeld,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) List<OldCopy> oldCopies,
        @Nullable String changeKey)
        implements Owned, WorkloadCommand.Receiver, Evacuate.Receiver, PoolCommand.Holder {
    public Vm {
        oldCopies = requireNonNullElse(oldCopies, List.of());
    }

    @Override
    public Decision decide(Command command, Instant now) {
        Decision decision = Owned.super.decide(command, now);
        return decision.and(new Migration(after(decision), now).settle());
    }

    @Override
    public Decision hear(WorkloadCommand news, Instant now) {
        return new Migration(this, now).hear(news).orElseGet(() -> news.applyTo(new VmAttempts(this, now)));
    }

    @Override
    public Decision evacuate(Evacuate order, Instant now) {
        return new MigrationRequests(this, now).evacuate(order);
    }

    @Override
    public Decision evacuate(EvacuateDisks order, Instant now) {
        return new MigrationRequests(this, now).evacuate(order);
    }

    @Override
    public Decision holdsPools(int attempt, Instant now) {
        if (isDoneWithPools()) {
            return Decision.send(new PoolCommand.GiveBack(Workload.vm(id), Math.max(attempt, life.attempts())).mail());
        }
        return awaitsPools() && attempt >= latest().placement().number()
                ? Decision.record(new VmEvent.PoolsHeld(now))
                : Decision.NOTHING;
    }

    boolean awaitsPools() {
        return spec().pools() != null && current() != null && poolsHeld == null;
    }

    /** No copy of it can be running. */
    boolean isDoneWithPools() {
        return current() == null
                && leftovers.isEmpty()
                && (underWay() == null || latestOperation().target() == null);
    }

    /** The pools ask their holders after a failover. */
    @Override
    public boolean needsWakingAfterFailover() {
        return pending().stream()
                .anyMatch(message -> message.needsWakingAfterFailover()
                        && !(message.mail().command() instanceof PoolCommand.GiveBack));
    }

    @Override
    public Decision atAlarm(Instant now) {
        return new Migration(this, now).atAlarm().and(new Lifecycle(this, now).atAlarm());
    }

    @Override
    public List<PendingMessage> pending() {
        return new VmOrders(this).pending();
    }

    @Override
    public @Nullable Instant alarm() {
        Operation busy = underWay();
        if (busy == null) {
            return life.restartAt();
        }
        return busy.move() == null || busy.isSending() ? null : busy.move().deadline();
    }

    public VmSpec spec() {
        return blueprint.spec();
    }

    public VmState state() {
        if (life.phase() != VmState.RUNNING) {
            return life.phase();
        }
        Operation busy = underWay();
        return busy != null && busy.isMigration()
                ? VmState.MIGRATING
                : latest().isPaused() ? VmState.SUSPENDED : VmState.RUNNING;
    }

    /** The run that holds a slot now. */
    public @Nullable Run current() {
        return run != null && run.isBefore(Run.Step.ENDED) ? run : null;
    }

    public @Nullable Placement placement() {
        return run == null ? null : run.placement();
    }

    public @Nullable Operation underWay() {
        return operation != null && operation.isUnderWay() ? operation : null;
    }

    /** The name of the image that this host is saving a disk as, in the operation of this number. */
    public @Nullable String imageAwaited(String from, long number) {
        Operation busy = underWay();
        return busy != null && busy.number() == number && busy.is(VmOperation.SaveDisk.KIND) && from.equals(host())
                ? busy.subject()
                : null;
    }

    /** What to tell it once that image has been added, since its host may be unable to. */
    public Command imageAdded(long number, Instant now) {
        Placement placement = latest().placement();
        return new WorkloadCommand.Reported(
                placement.host(), new Report.Operated(placement.attempt(), number, null, now));
    }

    /** What it is asking the scheduler for, if anything: a host to boot on, or one to migrate to. */
    public @Nullable PlacementRequest waitingShape() {
        Operation busy = underWay();
        if (busy != null && busy.move() != null && busy.target() == null) {
            return HostNeeds.request(this, busy.subject(), busy.move().notOn(), busy.destination());
        }
        return life.phase() == VmState.PENDING ? shape() : null;
    }

    PlacementRequest shape() {
        return HostNeeds.request(this, pinnedHost(), List.of(), null);
    }

    /** The one that has its local disks or volumes. */
    @Nullable
    String pinnedHost() {
        return blueprint.localVolumes().stream()
                .map(VolumeFile::host)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(hasLocalDisks() && run != null && !run.disks().equals(Run.Disks.NONE) ? host() : null);
    }

    /** What an operation under way is making of it. */
    public Optional<Blueprint> intended() {
        Operation busy = underWay();
        return busy != null && busy.task() instanceof VmOperation.ChangeDevices change
                ? Optional.of(blueprint.with(change.to()))
                : Optional.empty();
    }

    /** Whether its last change of devices, or the one under way, was asked for under this key. */
    public boolean hasBeenAsked(@Nullable String key) {
        Operation busy = underWay();
        return key != null
                && (key.equals(changeKey)
                        || (busy != null
                                && busy.task() instanceof VmOperation.ChangeDevices change
                                && key.equals(change.key())));
    }

    public boolean isMigratingTo(String host) {
        Operation busy = underWay();
        return busy != null && busy.target() != null && host.equals(busy.subject());
    }

    public boolean hasDisks() {
        return run != null && run.cloned();
    }

    boolean hasLocalDisks() {
        return spec().sharedDatastore() == null || !blueprint.localVolumes().isEmpty();
    }

    /** A guest that is suspended or migrating counts too. */
    boolean isRunning() {
        return life.phase() == VmState.RUNNING;
    }

    boolean isRestingWithDisks() {
        return life.isAtRest() && hasDisks();
    }

    /** It has no guest, and is not about to get one. */
    boolean isIdle() {
        return (life.isAtRest() || life.phase() == VmState.HELD) && underWay() == null;
    }

    Ticket ticket() {
        return new Ticket(Workload.vm(id), life.ticket());
    }

    Run latest() {
        return requireNonNull(run);
    }

    Operation latestOperation() {
        return requireNonNull(operation);
    }

    public Optional<Refusal> noSuchDisk(int disk) {
        Set<Integer> numbers = spec().numberedDisks().keySet();
        return numbers.contains(disk)
                ? Optional.empty()
                : Optional.of(Refusal.invalid(
                        "VM " + id + " has no disk " + disk + ".", "Give one of the numbers " + numbers + "."));
    }

    long nextOperation() {
        return Math.max(life.floor(), operation == null ? 0 : operation.number()) + 1;
    }

    private @Nullable String host() {
        return run == null ? null : run.placement().host();
    }

    /** For a command that its state does not allow. */
    Decision refuse(String remedy) {
        Operation busy = underWay();
        if (life.isBeingDeleted()) {
            return Decision.refuse(Refusal.Code.WRONG_STATE, "VM " + id + " has been deleted.", "Create a new one.");
        }
        return busy != null
                ? Decision.refuse(
                        Refusal.Code.WRONG_STATE,
                        "VM " + id + " has an operation under way: " + busy.words() + ".",
                        "Try again once that is over.")
                : Decision.refuse(
                        Refusal.Code.WRONG_STATE,
                        "VM " + id + (state() == VmState.FAILED ? " has " : " is ") + state() + ".",
                        remedy);
    }

    @Override
    public @Nullable Charge charge(Event event) {
        Run current = current();
        if (current == null
                || current.startedAt() == null
                || !(event instanceof VmEvent.Ended
                        || event instanceof OperationEvent.Migrated
                        || event instanceof VmEvent.Deleted)) {
            return null;
        }
        Usage usage = event instanceof VmEvent.Ended ended
                ? ended.usage()
                : event instanceof OperationEvent.Migrated moved ? moved.usage() : null;
        return new Charge(
                payer, "", spec().needs(), current.startedAt(), event.at(), usage == null ? 0 : usage.cpuSeconds());
    }

    @Override
    public Vm evolve(Event event) {
        return ((VmEvent.Change) event).evolve(this);
    }

    Vm after(Decision decision) {
        return (Vm) decision.applyTo(this);
    }

    /** A step that is reported after a stop was asked for leaves the VM stopping. */
    Vm advanced(VmState next, Run further) {
        return (life.phase() == VmState.STOPPING ? this : with(life.in(next, null))).with(further);
    }

    Vm stopping(WantedState asked, String why) {
        return with(life.in(VmState.STOPPING, why).wanting(asked));
    }

    Vm with(Blueprint next) {
        return VmBuilder.builder(this).blueprint(next).build();
    }

    Vm with(VmPhase next) {
        return VmBuilder.builder(this).life(next).build();
    }

    Vm with(Run next) {
        return VmBuilder.builder(this).run(next).build();
    }

    Vm with(Operation next) {
        return VmBuilder.builder(this).operation(next).build();
    }

    Vm withSnapshots(List<SnapshotView> next) {
        return VmBuilder.builder(this).snapshots(List.copyOf(next)).build();
    }

    Vm withLeftover(@Nullable Placement target) {
        return withLeftovers(
                Stream.concat(leftovers.stream(), Stream.ofNullable(target)).toList());
    }

    Vm withDatastoreId(@Nullable String mark) {
        return with(latest().with(new Run.Disks(
                latest().disks().extent(), mark, latest().disks().discarded())));
    }

    Vm with(OldCopy copy) {
        return withOldCopies(Stream.concat(oldCopies.stream(), Stream.of(copy)));
    }

    Vm without(OldCopy copy) {
        return withOldCopies(oldCopies.stream().filter(other -> !other.equals(copy)));
    }

    Vm keepingNoOldCopy() {
        return withOldCopies(oldCopies.stream().map(copy -> copy.keeping(false)));
    }

    private Vm withOldCopies(Stream<OldCopy> next) {
        return VmBuilder.builder(this).oldCopies(next.toList()).build();
    }

    Vm withLeftovers(List<Placement> next) {
        return VmBuilder.builder(this).leftovers(next).build();
    }

    @Override
    public Summary summary() {
        return new Summary("vm", id, spec().name(), state().toString(), host(), reason());
    }

    private @Nullable String reason() {
        String pause = life.phase() == VmState.RUNNING && state() != VmState.MIGRATING ? latest().pauseReason() : null;
        if (pause != null) {
            return pause;
        }
        Operation busy = underWay();
        return Summary.reason(
                awaitsPools() && life.reason() == null ? "waiting for its resources to be granted" : life.reason(),
                busy != null
                        ? busy.words() + " is under way"
                        : life.restartAt() != null ? "it restarts at " + life.restartAt() : null);
    }

    /** The circumstance is not journalled: why it waits, or why its state may be out of date. */
    public VmView view(@Nullable String circumstance) {
        Run current = current();
        return new VmView(
                id,
                spec(),
                owner(),
                state(),
                Summary.reason(reason(), circumstance),
                run == null ? 0 : run.placement().number(),
                host(),
                current == null
                        ? null
                        : current.placement().grant().slotAddress().id(),
                life.phase() == VmState.DELETED ? List.of() : blueprint.nics(),
                snapshots,
                operation == null ? null : operation.view(),
                createdAt,
                current == null ? null : current.startedAt(),
                null);
    }
}

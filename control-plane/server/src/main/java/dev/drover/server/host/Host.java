package dev.drover.server.host;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.HostFacts;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.api.host.HostState;
import dev.drover.protocol.api.host.HostView;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.HostAttributes;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Deadlines;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import dev.drover.server.policy.Conditions;
import dev.drover.server.policy.Policy;
import dev.drover.server.policy.assignment.Policies;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A host. It has the last word on its capacity: the scheduler only proposes. */
@RecordBuilder
public record Host(
        String name,
        long revision,
        HostFacts facts,
        Liveness liveness,
        Ledger ledger,
        Ownership ownership,
        Service service,
        Health health,
        Power power,
        Memberships memberships)
        implements State, LedgerCommand.Receiver, Policies.Adopter {
    @Override
    public Decision atAlarm(Instant now) {
        return service.atAlarm(now).and(health.atAlarm(now)).and(power.atAlarm(this, now));
    }

    @Override
    public Decision recheck(LedgerCommand.Recheck recheck, Instant now) {
        return Decision.send(
                ledger.holds(recheck.slot(), recheck.claim())
                        ? claim(requireNonNull(ledger.grants().get(recheck.slot())))
                        : release(recheck.slot(), recheck.claim()));
    }

    @Override
    public Decision wakeUp(LedgerCommand.WakeUp wakeUp, Instant now) {
        return power.wakeUp(this, wakeUp.why(), now);
    }

    @Override
    public Decision lacks(LedgerCommand.Lacks lacks, Instant now) {
        return health.hear(lacks, now);
    }

    @Override
    public Decision extend(LedgerCommand.Extend extend, Instant now) {
        return ledger.hear(extend, now);
    }

    @Override
    public Decision memberOf(LedgerCommand.MemberOf member, Instant now) {
        return memberships.hear(member, now);
    }

    @Override
    public Decision adopt(Policies.Adopt adopt, Instant now) {
        Decision adopted = ownership.adopt(adopt, now);
        Host after = (Host) adopted.applyTo(this);
        return after.ownership.policy().equals(ownership.policy())
                ? adopted
                : adopted.and(repeatSample(adopt.policy(), null))
                        .andSend(after.claims().toArray(Mail[]::new));
    }

    /** For a host that the backup has. One that it has as off or asleep may have been given work since. */
    Decision restoreKnown(long epoch, Instant now) {
        Decision restored = restore(epoch, now);
        if (restored.events().isEmpty()) {
            return restored;
        } else if (service.isOff()) {
            return restored.and(Decision.record(new HostEvent.Awaited(now)));
        }
        return liveness.state() == HostState.ASLEEP
                ? restored.and(power.wakeUp(this, "to say what it ran before the restore", now))
                : restored;
    }

    /** A host that joined after the backup is new to the journal, but its agent remembers old claims. */
    Decision connect(HostCommand.Connect connect, Instant now) {
        Decision restored = restore(connect.restoreEpoch(), now);
        Host known = (Host) restored.applyTo(this);
        Decision connected = liveness.connect(connect, known.ledger, now);
        if (connected.events().isEmpty()) {
            return restored.and(connected);
        }
        boolean inDoubt = !known.ledger.isHeard() || liveness.state() == HostState.DOWN;
        return restored.and(connected)
                .and(memberships.wake(name))
                .and(inDoubt ? new Reconciler(known).doubtAll() : Decision.NOTHING);
    }

    Decision restore(long epoch, Instant now) {

        return epoch > ledger.era()
                ? Decision.record(new HostEvent.Restored(epoch, ledger.forgetting(now), now))
                : Decision.NOTHING;
    }

    /** It may be running jobs that the restored database has as queued, and VMs whose addresses it has as free. */
    public boolean isAwaitedAfterRestore() {
        return !ledger.isHeard() && !service.isOff() && !service.isRemoved();
    }

    @Override
    public Decision propose(LedgerCommand.Propose proposal, Instant now) {
        Ticket ticket = proposal.ticket();
        Optional<Grant> already = ledger.grantOf(ticket);
        if (already.isPresent()) {
            return Decision.send(answer(ticket, true), claim(already.get()));
        }
        HostCapacity capacity = capacity();
        if (!capacity.takes(proposal.shape())) {
            return Decision.send(answer(ticket, false));
        }
        // The scheduler learns of the grant from the room that it leaves.
        Grant grant = new Grant(
                name,
                ledger.lowestFreeSlot(),
                ledger.lastClaim() + 1,
                ticket,
                capacity.withGpuTypes(proposal.shape()).granted());
        return Decision.record(new HostEvent.Granted(grant, now))
                .andSend(claim(grant))
                .and(repeatSample(ownership.policy(), grant.slot()));
    }

    /** A claim has its slot offer the grant. After a restore, that waits for the agent to say which grants were used. */
    Stream<Mail> claims() {
        return ledger.isHeard() ? ledger.grants().values().stream().map(this::claim) : Stream.empty();
    }

    /**
     * For a grant that the agent is not known to have. Work that has no use for it gives it back. After a restore that waits
     * until the agent has been heard, since it is asked how work ended only for the grants that are still here.
     */
    Optional<Mail> offerAgain(Grant grant) {
        if (!ledger.isFromBeforeRestore(grant.claim())) {
            return Optional.of(claim(grant));
        }
        return isAwaitedAfterRestore()
                ? Optional.empty()
                : Optional.of(new Mail(Address.of(grant.ticket().workload()), new WorkloadCommand.Unused(grant)));
    }

    Mail claim(Grant grant) {
        return new Mail(grant.slotAddress(), new SlotCommand.Claim(grant, ownership.policy(), null));
    }

    private Mail release(int slot, long claim) {
        return new Mail(Address.slot(name, slot), new SlotCommand.Release(claim));
    }

    @Override
    public Decision reclaim(LedgerCommand.Reclaim reclaim, Instant now) {
        Grant grant = ledger.grants().get(reclaim.slot());
        Decision released = Decision.send(release(reclaim.slot(), reclaim.claim()));
        if (grant == null || grant.claim() != reclaim.claim()) {
            return released;
        }
        return Decision.record(new HostEvent.Reclaimed(reclaim.slot(), now))
                .and(released)
                .and(reclaim.launch() == null ? Decision.NOTHING : health.hear(grant, reclaim.launch(), now));
    }

    private Decision repeatSample(Policy policy, @Nullable Integer slot) {
        return policy.isDedicated()
                ? Decision.NOTHING
                : Decision.send(new Mail(Address.link(name), new LinkCommand.RepeatSample(slot)));
    }

    Decision sampled(HostCommand.Sampled sampled) {
        Integer only = sampled.onlySlot();
        return Decision.send(new SampleSplitter(this, sampled)
                .mail().stream()
                        .filter(mail -> only == null || mail.to().equals(Address.slot(name, only)))
                        .toArray(Mail[]::new));
    }

    @Override
    public Decision ownerIs(LedgerCommand.OwnerIs owner, Instant now) {
        if (owner.slot() != ledger.lowestFreeSlot() || owner.present() == isOwnerPresent()) {
            return Decision.NOTHING;
        }
        return Decision.record(
                owner.present()
                        ? new HostEvent.OwnerArrived(owner.why(), now)
                        : new HostEvent.OwnerLeft(owner.why(), now));
    }

    private Mail answer(Ticket ticket, boolean granted) {
        return new Mail(Address.SCHEDULER, new SchedulerCommand.Answer(ticket, granted, capacity()));
    }

    @Override
    public Host evolve(Event event) {
        return ((HostEvent.Change) event).evolve(this);
    }

    Host with(HostFacts next) {
        return revised().facts(next).build();
    }

    Host with(Liveness next) {
        return revised().liveness(next).build();
    }

    Host with(Ledger next) {
        return revised().ledger(next).build();
    }

    Host with(Ownership next) {
        return revised().ownership(next).build();
    }

    Host with(Service next) {
        return revised().service(next).build();
    }

    Host with(Health next) {
        return revised().health(next).build();
    }

    Host with(Power next) {
        return revised().power(next).build();
    }

    Host with(Memberships next) {
        return revised().memberships(next).build();
    }

    private HostBuilder revised() {
        return HostBuilder.builder(this).revision(revision + 1);
    }

    @Override
    public @Nullable Instant alarm() {
        return Deadlines.earliest(service.alarm(), health.alarm(), power.alarm(this));
    }

    @Override
    public List<PendingMessage> pending() {
        return new HostMessages(this).pending();
    }

    @Override
    public boolean staysInMemory() {
        return !service.isRemoved();
    }

    /** The work that waits until this host is back, or is known to be off. */
    public List<Workload> workInDoubt() {
        return liveness.isSilent()
                ? ledger.all().map(grant -> grant.ticket().workload()).toList()
                : List.of();
    }

    /** For the slot that stands for the remainder, while there is one. */
    Optional<Mail> checkOwner(@Nullable Conditions conditions) {
        return hasRemainder()
                ? Optional.of(new Mail(
                        Address.slot(name, ledger.lowestFreeSlot()),
                        new SlotCommand.CheckOwner(isOwnerPresent(), ownership.policy(), conditions)))
                : Optional.empty();
    }

    private boolean hasRemainder() {
        return capacity().free().cpus().millis() > 0;
    }

    boolean isOwnerPresent() {
        return ownership.ownerPresent() != null;
    }

    public HostCapacity capacity() {
        return new HostCapacity(
                name,
                revision,
                availability(),
                ownership.terms(),
                ownership.adopted() == null ? 0 : ownership.adopted().revision(),
                setAside(),
                attributes(),
                ledger.occupants(),
                facts.capacity().minus(allocated()),
                List.copyOf(health.owners().keySet()));
    }

    private List<Workload.Kind> setAside() {
        if (facts.healthFault() != null) {
            return List.of(Workload.Kind.values());
        }
        return facts.hypervisorFault() == null
                ? health.setAside()
                : Stream.concat(health.setAside().stream(), Stream.of(Workload.Kind.VM))
                        .distinct()
                        .toList();
    }

    public Resources allocated() {
        return ledger.allocated(attributes());
    }

    private HostAttributes attributes() {
        return new HostAttributes(
                facts.capacity(),
                facts.accelerator(),
                facts.vms(),
                ownership.labels(),
                memberships.joined(),
                facts.jobs());
    }

    private HostCapacity.Availability availability() {
        if (!service.takesWork() || ledger.isFull() || ownership.adopted() == null) {
            return HostCapacity.Availability.CLOSED;
        }
        return switch (liveness.state()) {
            case UP ->
                !ledger.isHeard()
                        ? HostCapacity.Availability.CLOSED
                        : isOwnerPresent() ? HostCapacity.Availability.OWNED : HostCapacity.Availability.OPEN;
            case ASLEEP -> power.wakeBy() == null ? HostCapacity.Availability.ASLEEP : HostCapacity.Availability.WAKING;
            case SUSPECT, DOWN -> HostCapacity.Availability.CLOSED;
        };
    }

    /** The slots worth showing: those with a grant, and the lowest free one while there is capacity for it to stand for. */
    public SortedSet<Integer> shownSlots() {
        SortedSet<Integer> slots = new TreeSet<>(ledger.grants().keySet());
        if (hasRemainder()) {
            slots.add(ledger.lowestFreeSlot());
        }
        return slots;
    }

    /** What a slot stands for while it has no claim. */
    public Resources remainderFor(int slot) {
        return slot == ledger.lowestFreeSlot() ? capacity().free() : Resources.NONE;
    }

    @Override
    public Summary summary() {
        return new Summary(
                "host",
                name,
                name,
                service.isRemoved() ? "removed" : liveness.state().toString(),
                name,
                reason());
    }

    private @Nullable String reason() {
        return Stream.of(
                        service.reason(this),
                        facts.healthFault() == null ? null : "set aside by its health check: " + facts.healthFault(),
                        health.reason(),
                        facts.hypervisorFault() == null ? null : "given no VMs, as " + facts.hypervisorFault(),
                        liveness.reason() == null ? ownership.ownerPresent() : liveness.reason(),
                        isAwaitedAfterRestore() ? "it has yet to say what it ran before the restore" : null,
                        power.wakeBy() == null ? null : "being woken")
                .filter(Objects::nonNull)
                .reduce(Summary::reason)
                .orElse(null);
    }

    public HostView view(HostTelemetry lastHeard) {
        LoadSample sample = lastHeard.sample();
        Stream<Workload> sampled = sample == null
                ? Stream.empty()
                : sample.slots().stream()
                        .map(LoadSample.SlotUse::attempt)
                        .filter(ledger::isStray)
                        .map(Attempt::workload);
        List<Workload> strays = Stream.concat(
                        ledger.strays().stream().map(stray -> stray.ticket().workload()), sampled)
                .distinct()
                .toList();
        return new HostView(
                name,
                liveness.state(),
                service.drain() != null,
                service.standing() == Service.Standing.OFF,
                Summary.reason(reason(), strays.isEmpty() ? null : "it runs work that was set aside in a restore"),
                service.note(),
                ownership.labels(),
                ownership.adopted() == null ? null : ownership.adopted().target(),
                isOwnerPresent(),
                facts.healthFault() == null ? health.failing() : List.of("job", "vm"),
                facts.power(),
                facts.capacity(),
                allocated(),
                strays,
                facts.processors(),
                facts.runsVms(),
                facts.accelerator(),
                facts.whyNoVms(),
                facts.jobs(),
                facts.hypervisorFault(),
                facts.vms(),
                facts.tracking(),
                facts.notEnforced(),
                facts.agentVersion(),
                sample == null ? null : sample.owner().now(),
                sample == null ? null : sample.owner().oneMinute(),
                sample == null ? null : sample.total().now(),
                sample == null ? null : sample.drover().now(),
                sample == null ? null : sample.keyboardIdleSeconds(),
                lastHeard.rttMillis(),
                lastHeard.isSlow(),
                liveness.epoch() - 1,
                lastHeard.clockSkewMillis(),
                observedAt(lastHeard));
    }

    public Instant observedAt(HostTelemetry lastHeard) {
        return requireNonNullElse(lastHeard.heardAt(), liveness.lastHeardAt());
    }
}

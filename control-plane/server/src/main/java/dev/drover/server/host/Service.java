package dev.drover.server.host;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.host.HostState;
import dev.drover.server.dispatch.Evacuate;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Deadlines;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What operators have decided about a host: that it is draining, powered off, or no longer part of the cluster. */
public record Service(
        Standing standing, @Nullable Drain drain, @Nullable String note) {
    static final Service NORMAL = new Service(Standing.ON, null, null);

    private static final int MOST_NAMED = 5;

    /** An agent that connects puts a host back to {@code ON}. */
    public enum Standing {
        ON,
        OFF,
        REMOVED
    }

    /** It is evicting once its deadline has passed. */
    public record Drain(@Nullable Instant deadline, boolean evicting) {}

    Decision drain(@Nullable Long deadlineSeconds, Instant now) {
        Instant deadline = deadlineSeconds == null ? null : now.plusSeconds(deadlineSeconds);
        return new Drain(deadline, false).equals(drain)
                ? Decision.NOTHING
                : Decision.record(new HostEvent.DrainStarted(deadline, now));
    }

    Decision declareOff(Host host, String by, Instant now) {
        return standing != Standing.ON
                ? Decision.NOTHING
                : whileNotUp(host, Decision.record(new HostEvent.DeclaredOff(by, now)));
    }

    Decision note(String text, Instant now) {
        return noted(text).equals(this) ? Decision.NOTHING : Decision.record(new HostEvent.Noted(text, now));
    }

    Decision remove(Host host, Instant now) {
        return isRemoved() ? Decision.NOTHING : whileNotUp(host, removeIfEmpty(host, now));
    }

    Decision atAlarm(Instant now) {
        return Deadlines.hasPassed(alarm(), now) ? Decision.record(new HostEvent.DrainExpired(now)) : Decision.NOTHING;
    }

    Decision resume(Instant now) {
        return drain == null ? Decision.NOTHING : Decision.record(new HostEvent.Resumed(now));
    }

    private static Decision whileNotUp(Host host, Decision decision) {
        return host.liveness().state() == HostState.UP
                ? Decision.refuse(
                        Refusal.Code.WRONG_STATE,
                        "Host " + host.name() + " is up: its agent is answering.",
                        "Drain it, and stop its agent first.")
                : decision;
    }

    private static Decision removeIfEmpty(Host host, Instant now) {
        Optional<String> lockspace = host.memberships().any();
        if (lockspace.isPresent()) {
            return Decision.refuse(
                    Refusal.Code.IN_USE,
                    "Host " + host.name() + " has not left the lockspace " + lockspace.get() + ".",
                    "Run drover lockspace leave --all --host " + host.name() + ", after declaring it off if it is.");
        }
        return host.ledger().grants().isEmpty()
                        && (host.ledger().isEmpty() || host.service().isOff())
                ? Decision.record(new HostEvent.Removed(now))
                : Decision.refuse(
                        Refusal.Code.IN_USE,
                        "Host " + host.name() + " may still be running work.",
                        "If it is powered off, say so with drover host declare-off.");
    }

    /** What the host owes one of its grants on account of this, or of its being down. */
    Optional<Mail> mailFor(Grant grant, Liveness liveness) {
        if (isOff() || liveness.isSilent()) {
            String why = "its host, " + grant.host() + (isOff() ? ", was declared off" : ", went down");
            return Optional.of(
                    new Mail(Address.of(grant.ticket().workload()), new WorkloadCommand.HostLost(grant, isOff(), why)));
        }
        if (drain != null && drain.evicting()) {
            return Optional.of(new Mail(
                    grant.slotAddress(),
                    new SlotCommand.Vacate(grant.claim(), "the drain of " + grant.host() + " reached its deadline")));
        }
        return drain != null && grant.shape().kind() == Workload.Kind.VM
                ? Optional.of(new Mail(
                        Address.of(grant.ticket().workload()), new Evacuate(grant, grant.host() + " is draining")))
                : Optional.empty();
    }

    /** The same for work that no slot holds, which a drain therefore cannot evict. */
    Optional<Mail> mailForStray(Grant stray, Liveness liveness) {
        return mailFor(stray, liveness).filter(mail -> mail.command() instanceof WorkloadCommand.HostLost);
    }

    /** The VMs that have disks in the local datastore of a draining host, and no slot there. */
    List<Workload> stoppedVms(Host host) {
        VmSupport.Storage storage = host.facts().vms().storage();
        if (drain == null || storage == null) {
            return List.of();
        }
        Set<Workload> placed =
                host.ledger().all().map(grant -> grant.ticket().workload()).collect(Collectors.toSet());
        return storage.localDiskBytes().keySet().stream()
                .filter(Workload::isId)
                .map(Workload::vm)
                .filter(vm -> !placed.contains(vm))
                .toList();
    }

    @Nullable
    Instant alarm() {
        return drain == null ? null : drain.deadline();
    }

    @Nullable
    String reason(Host host) {
        if (drain == null) {
            return null;
        }
        List<String> stopped = stoppedVms(host).stream()
                .map(Workload::toString)
                .limit(MOST_NAMED)
                .toList();
        return (host.ledger().isEmpty()
                        ? "drained"
                        : "draining" + (drain.deadline() == null ? "" : " until " + drain.deadline()))
                + (stopped.isEmpty() ? "" : "; it still has the disks of " + String.join(", ", stopped));
    }

    boolean takesWork() {
        return standing == Standing.ON && drain == null;
    }

    public boolean isOff() {
        return standing == Standing.OFF;
    }

    public boolean isRemoved() {
        return standing == Standing.REMOVED;
    }

    Service with(@Nullable Drain next) {
        return new Service(standing, next, note);
    }

    Service then(Standing next) {
        return new Service(next, drain, note);
    }

    Service noted(String text) {
        return new Service(standing, drain, text.isEmpty() ? null : text);
    }
}

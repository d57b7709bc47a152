package dev.drover.server.host;

import dev.drover.protocol.Resources;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.entity.Mail;
import dev.drover.server.policy.Conditions;
import dev.drover.server.policy.OwnerActivity;
import dev.drover.server.policy.Policy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tells each slot of a host what a sample means for it. The owner's load is dealt out as HTCondor deals it: first to the
 * free part of the host, and only what is left over to the claimed slots, each taking up to its own CPUs.
 */
final class SampleSplitter {
    private final Host host;
    private final OwnerActivity owner;
    private final Map<Long, LoadSample.SlotUse> uses = new HashMap<>();
    private final double slotsLoad;
    private final Resources free;

    SampleSplitter(Host host, HostCommand.Sampled sampled) {
        this.host = host;
        this.owner = sampled.owner();
        sampled.slots().forEach(use -> uses.put(use.attempt().claim(), use));
        this.slotsLoad = sampled.slots().stream()
                .mapToDouble(use -> use.load().oneMinute())
                .sum();
        this.free = host.capacity().free();
    }

    List<Mail> mail() {
        Policy policy = host.ownership().policy();
        List<Mail> mail = new ArrayList<>();
        double undealt = owner.load() - shareOf(free, owner.load());
        for (Grant grant : host.ledger().grants().values()) {
            Resources needs = grant.shape().needs();
            LoadSample.SlotUse use = uses.get(grant.claim());
            // A grant whose work has not started is still part of what was free, and START must see it so.
            Resources seen = use == null ? free.plus(needs) : needs;
            double share = shareOf(seen, use == null ? owner.load() : undealt);
            undealt -= shareOf(needs, undealt);
            if (use != null || !host.ledger().isFromBeforeRestore(grant.claim())) {
                mail.add(new Mail(
                        grant.slotAddress(), new SlotCommand.Claim(grant, policy, conditions(seen, use, share))));
            }
        }
        host.checkOwner(conditions(free, null, shareOf(free, owner.load()))).ifPresent(mail::add);
        return mail;
    }

    private static double shareOf(Resources resources, double load) {
        return Math.min(load, Math.max(0, resources.cpus().roundedUp()));
    }

    private Conditions conditions(Resources share, LoadSample.@Nullable SlotUse use, double ownerShare) {
        return new Conditions(
                host.name(),
                host.facts().capacity(),
                share,
                use == null ? 0 : use.load().oneMinute(),
                use == null ? 0 : use.memoryBytes(),
                ownerShare,
                slotsLoad,
                owner);
    }
}

package dev.drover.server.cluster;

import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.drover.server.agentlink.LinkMessage;
import dev.drover.server.dispatch.Evacuate;
import dev.drover.server.dispatch.EvacuateDisks;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.NoOtherHost;
import dev.drover.server.dispatch.PoolCommand;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Command;
import dev.drover.server.host.HostCommand;
import dev.drover.server.image.ImagePeers;
import dev.drover.server.job.FoundJob;
import dev.drover.server.job.JobCommand;
import dev.drover.server.job.MemberCommand;
import dev.drover.server.job.Watch;
import dev.drover.server.journal.Damaged;
import dev.drover.server.journal.EntityKind;
import dev.drover.server.journal.StableNames;
import dev.drover.server.lockspace.LockspaceCommand;
import dev.drover.server.lockspace.MembershipCommand;
import dev.drover.server.policy.assignment.Policies;
import dev.drover.server.pool.Pools;
import dev.drover.server.runtime.DeadlineSet;
import dev.drover.server.runtime.Message;
import dev.drover.server.runtime.Signed;
import dev.drover.server.scheduler.AccountRequest;
import dev.drover.server.scheduler.ReservationRequest;
import dev.drover.server.scheduler.SchedulerPause;
import dev.drover.server.scheduler.SchedulingSettings;
import dev.drover.server.scheduler.actor.SchedulerMessage;
import dev.drover.server.stream.GuestStreams;
import dev.drover.server.vm.VmCommand;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The names under which messages, commands and states cross between servers, such as {@code job.cancel}. A name is its
 * family's and its record's. A record that is renamed keeps its old name with {@link JsonTypeName}, so that servers of
 * two versions understand each other.
 */
public final class MessageNames {
    public static final SortedMap<String, Class<?>> ALL = new TreeMap<>();

    static {
        add("entity", Message.Envelope.class, Message.Receipt.class, Message.Reply.class, Signed.class);
        add("entity", Command.Read.class, Command.Wake.class, Absent.class, Damaged.class);
        add("job", JobCommand.class, MemberCommand.class, FoundJob.class, NoOtherHost.class);
        add("watch", Watch.class);
        add("vm", VmCommand.class, Evacuate.class, EvacuateDisks.class);
        add("streams", GuestStreams.Connected.class);
        add("workload", WorkloadCommand.class, WorkloadCommand.OfMember.class, WorkloadCommand.Unused.class);
        add("slot", SlotCommand.class);
        add("host", HostCommand.class, LedgerCommand.class);
        add("link", LinkCommand.class, LinkMessage.class);
        add("scheduler", SchedulerCommand.class, SchedulerMessage.class, DeadlineSet.class);
        add("switch", SchedulerPause.Set.class, SchedulerPause.Restore.class);
        add("rules", SchedulingSettings.Request.class);
        add("accounts", AccountRequest.class);
        add("reservations", ReservationRequest.class);
        add("pools", PoolCommand.class, PoolCommand.Held.class, Pools.Request.class);
        add("policies", Policies.Request.class, Policies.Adopt.class);
        add("lockspace", LockspaceCommand.class);
        add("membership", MembershipCommand.class);
        add("images", ImagePeers.PeerMessage.class);
        for (EntityKind kind : EntityKind.values()) {
            ALL.put(kind.type() + ".state", kind.stateClass());
        }
    }

    private MessageNames() {}

    private static void add(String family, Class<?>... types) {
        Stream.of(types).flatMap(StableNames::records).forEach(type -> {
            if (ALL.put(family + "." + StableNames.of(type), type) != null) {
                throw new IllegalStateException(type + " has the name of another message");
            }
        });
    }
}

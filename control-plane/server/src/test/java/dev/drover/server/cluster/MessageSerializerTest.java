package dev.drover.server.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.api.DiskHost;
import dev.drover.protocol.api.MembershipState;
import dev.drover.protocol.api.SchedulerView;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.Rules;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.host.Pulse;
import dev.drover.server.job.JobCommand;
import dev.drover.server.job.Watch;
import dev.drover.server.lockspace.MembershipCommand;
import dev.drover.server.lockspace.Sighting;
import dev.drover.server.policy.Conditions;
import dev.drover.server.scheduler.Forecast;
import dev.drover.server.scheduler.Planner;
import dev.drover.server.vm.Vm;
import java.util.List;
import java.util.Map;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.serialization.Serialization;
import org.apache.pekko.serialization.SerializationExtension;
import org.apache.pekko.serialization.Serializers;
import org.junit.jupiter.api.Test;

/** A cluster of one never sends a message over the wire, so nothing else would notice one that cannot travel. */
class MessageSerializerTest {
    @Test
    void messagesSurviveTheWire() {
        Config local = ConfigFactory.parseString("pekko.actor.provider = local")
                .withFallback(ConfigFactory.parseResources(Node.class, "cluster.conf"));
        ActorSystem<Void> system = ActorSystem.create(Behaviors.empty(), "test", local);
        try {
            Grant grant = Given.grant(Workload.job("1.2"), 1, 1);
            Attempt attempt = new Placement(grant, 1).attempt();
            Command submit = new JobCommand.Submit("1", Given.jobSpec(",\"array\":{\"indices\":\"1-3\"}"), "ann");
            Report report = new Report.JobReport(attempt, Given.NOON, null);
            LinkMessage.Socket socket = new LinkMessage.Socket("s", system.deadLetters());
            List<Message> messages = List.of(
                    new Message.Letter(new Signed(submit, "ann"), system.deadLetters(), null),
                    new Message.Letter(new Command.Wake(), null, system.deadLetters()),
                    new Message.Letter(new WorkloadCommand.Reported("h", report), null, null),
                    new Message.Letter(new LinkCommand.Deliver(new Order.Stop(attempt, 1)), null, null),
                    new Message.Receipt(new SchedulerCommand.Withdraw(grant.ticket())),
                    new Message.Reply(Given.after(new Absent(), submit), null),
                    new Message.Reply(
                            Given.after(
                                    new Absent(),
                                    Given.createVm("1", ""),
                                    Given.offer(Given.grant(Workload.vm("1"), 1, 1))),
                            null),
                    new SchedulerActor.Describe(
                            null,
                            ((Vm) Given.after(new Absent(), Given.createVm("1", ",\"rank\":\"-Cpus\""))).waitingShape(),
                            SchedulerActor.Depth.BRIEF,
                            system.deadLetters()),
                    new LinkMessage.Type(attempt, "AA==", system.deadLetters()),
                    new Message.Reply(new Absent(), Refusal.invalid("a", "b")),
                    new LinkMessage.Incoming(socket, report),
                    new LinkMessage.Outgoing(new ToAgent.Goodbye("bye")),
                    new LinkMessage.PulseIs(Pulse.UNKNOWN, List.of(), true, null),
                    new Message.Letter(
                            new LinkCommand.DeliverToLockspace(new LockspaceOrder.Leave("san", 1, false)), null, null),
                    new Message.Letter(
                            new MembershipCommand.Heard(
                                    1,
                                    new LockspaceNews.Standing(
                                            "san", 1, MembershipState.JOINED, 1, null, true, List.of())),
                            null,
                            null),
                    new LinkMessage.Scans(Map.of(
                            "san",
                            new Sighting(
                                    new LockspaceNews.Scan("san", 1, 2, List.of(new DiskHost(1, "h", 1, "live"))),
                                    Given.NOON))),
                    new Message.Letter(
                            new SlotCommand.Claim(grant, Given.policy("START=SlotID < 3"), Conditions.QUIET),
                            null,
                            null),
                    new Message.Letter(new SchedulerCommand.Ruled(Rules.UNTOUCHED), null, null),
                    new Message.Letter(
                            new Watch.Ask(new Watch.Watcher(Address.array("2"), "1", true), false), null, null),
                    new SchedulerActor.Counted(new SchedulerView(false, 0, 0), new Planner().census(0)),
                    new SchedulerActor.Description("why", List.of(), new Forecast(1, Given.NOON), true));
            Serialization serialization = SerializationExtension.get(system);
            for (Message message : messages) {
                var serializer = serialization.findSerializerFor(message);
                assertThat(serialization
                                .deserialize(
                                        serializer.toBinary(message),
                                        serializer.identifier(),
                                        Serializers.manifestFor(serializer, message))
                                .get())
                        .isEqualTo(message);
            }
        } finally {
            system.terminate();
        }
    }
}

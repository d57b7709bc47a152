package dev.drover.server.agentlink;

import dev.drover.persistence.ClusterRecord;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.host.HostState;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.host.HostCommand;
import dev.drover.server.host.HostTelemetry;
import dev.drover.server.host.Ledger;
import dev.drover.server.host.Silence;
import dev.drover.server.lockspace.ReceivedScan;
import dev.drover.server.runtime.Message;
import dev.drover.server.runtime.Sender;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Knows which connection is a host's, on whichever server that is, and passes orders and reads to it. While there is
 * none that answers, it counts the seconds and tells the host. It is not journalled, so no order waits for a write.
 */
public final class LinkActor extends AbstractBehavior<Message> implements LinkCommand.Receiver {
    private static final Logger LOG = LoggerFactory.getLogger(LinkActor.class);
    private static final int MOST_UNDELIVERED = 10_000;

    private final String host;
    private final ClusterRecord cluster;
    private final Sender router;
    private final HostServices services;
    private final BooleanSupplier confirmed;

    /** Those whose orders found no agent. They are woken when one answers, and so need not wait for their next resend. */
    private final Set<Address> undelivered = new LinkedHashSet<>();

    private LinkCommand.@Nullable Watch recorded;
    private LinkMessage.@Nullable Dialled dialling;
    private LinkMessage.@Nullable Dialled connected;

    /** One that dialled while another seemed to answer, which is being asked whether it still does. */
    private LinkMessage.@Nullable Dialled rival;

    /** Read by the fencer's threads. */
    private volatile boolean answering;

    private long epoch;
    private Silence silence = Silence.UNHEARD;
    private HostTelemetry lastHeard = HostTelemetry.UNKNOWN;
    private Map<String, ReceivedScan> lastScans = Map.of();
    private boolean counting;

    private record Second() implements Message {}

    private record ProbeOverdue(String rival) implements Message {}

    private record Gone(String id) implements Message {}

    public LinkActor(
            ActorContext<Message> context,
            String host,
            ClusterRecord cluster,
            Sender router,
            HostServices services,
            BooleanSupplier confirmed) {
        super(context);
        this.host = host;
        this.cluster = cluster;
        this.router = router;
        this.services = services;
        this.confirmed = confirmed;
    }

    @Override
    public Receive<Message> createReceive() {
        return newReceiveBuilder()
                .onMessage(Message.Stop.class, stop -> Behaviors.stopped())
                .onAnyMessage(message -> {
                    handle(message);
                    answering = silence.mayAnswer() || silence.line() == Silence.Line.OUTDATED || dialling != null;
                    if (!counting && !isSettled()) {
                        counting = true;
                        getContext()
                                .scheduleOnce(
                                        Duration.ofSeconds(1), getContext().getSelf(), new Second());
                    }
                    return this;
                })
                .onSignal(PostStop.class, stop -> {
                    // The agent may be answering this link's successor.
                    answering = true;
                    return this;
                })
                .build();
    }

    private boolean isSettled() {
        return (recorded == null || !differsFromRecord(recorded))
                && (silence.mayAnswer() || (connected == null && silence.isOver()));
    }

    private boolean differsFromRecord(LinkCommand.Watch known) {
        return !known.shutDown()
                && (silence.verdict(known.state()) != known.state()
                        || (silence.line() == Silence.Line.OUTDATED
                                && known.state() != HostState.ASLEEP
                                && !Objects.equals(silence.reason(), known.reason())));
    }

    private void handle(Message message) {
        if (message instanceof Message.Envelope envelope) {
            obey(envelope);
        } else if (message instanceof LinkMessage.Dialled dialled) {
            if (Stream.of(dialling, connected, rival).noneMatch(known -> isOf(known, dialled.id()))) {
                greet(dialled);
            }
        } else if (message instanceof LinkMessage.Status status && isOf(connected, status.id())) {
            follow(status);
        } else if (message instanceof Message.Reply reply && reply.refusal() != null) {
            // The host could not record the connection, which will announce itself again.
            dialling = null;
        } else if (message instanceof Gone gone) {
            // Welcoming a closed one later would keep its agent's next connection out.
            dialling = isOf(dialling, gone.id()) ? null : dialling;
            if (isOf(connected, gone.id())) {
                disconnect();
            }
        } else if (message instanceof ProbeOverdue overdue && isOf(rival, overdue.rival())) {
            displace(connected);
            disconnect();
        } else if (message instanceof Second) {
            counting = false;
            secondPassed();
        } else if (message instanceof LinkMessage read) {
            answer(read);
        }
    }

    private void answer(LinkMessage read) {
        if (connected != null && silence.mayAnswer() && !(read instanceof LinkMessage.Status)) {
            connected.connection().tell(read);
        } else if (read instanceof LinkMessage.ReadTelemetry take) {
            take.replyTo().tell(new LinkMessage.TelemetryReply(lastHeard, List.of(), true, null));
        } else if (read instanceof LinkMessage.ReadScans take) {
            take.replyTo().tell(new LinkMessage.Scans(lastScans));
        } else if (read instanceof LinkMessage.Request request) {
            request.replyTo().tell(new LinkMessage.Fetched(null));
        }
    }

    private void obey(Message.Envelope envelope) {
        if (envelope.command() instanceof LinkCommand command) {
            command.applyTo(this);
        }
        if (connected != null
                && envelope.command() instanceof LinkCommand.Watch watch
                && watch.equals(recorded)
                && watch.epoch() == epoch) {
            // The connection must know it too, so the receipt is its to give.
            connected.connection().tell(envelope);
        } else {
            envelope.giveReceipt();
        }
    }

    @Override
    public void watch(LinkCommand.Watch watch) {
        if (recorded == null || watch.revision() >= recorded.revision()) {
            recorded = watch;
        }
    }

    @Override
    public void retain(LinkCommand.Retain retain) {
        send(new ToAgent.Retain(retain.seconds()));
    }

    @Override
    public void fence(LinkCommand.Fence fence) {
        services.fencer().fence(host, fence.epoch(), () -> !answering && confirmed.getAsBoolean(), router);
    }

    @Override
    public void wakeMachine(LinkCommand.WakeMachine wake) {
        services.waker().wake(host, wake.card());
    }

    @Override
    public void reject(LinkCommand.Reject reject) {
        if (isOf(dialling, reject.connection())) {
            dismiss(dialling, reject.why());
            dialling = null;
        }
    }

    @Override
    public void ahead(LinkCommand.Ahead ahead) {
        if (isOf(dialling, ahead.connection())) {
            dismiss(dialling, "This host has run work that the database does not know of.");
            dialling = null;
            // No restore would get past a claim from the future, and each would pause the cluster.
            if (Ledger.eraOf(ahead.claim())
                    <= Math.max(cluster.restoreEpoch(), ClusterRecord.epochAt(Instant.now()) - 1)) {
                services.hostIsAhead().accept(host);
            }
        }
    }

    @Override
    public void passOn(LinkCommand command) {
        if (connected != null) {
            connected.connection().tell(new Message.Envelope(command, null, null));
        }
    }

    @Override
    public void deliver(Order order) {
        send(new ToAgent.Ordered(
                epoch,
                order instanceof Order.StartJob job && !services.isAddedUser().test(job.owner())
                        ? job.ofOrdinaryAccount()
                        : order));
        noteIfUndelivered(Address.of(order.attempt().workload()));
        if (connected != null || recorded == null) {
            return;
        }
        if (recorded.off()) {
            answerForHostThatIsOff(order);
        } else if (recorded.state() == HostState.ASLEEP
                && (order instanceof Order.DeleteVm || order instanceof Order.Operate)) {
            router.send(new Mail(
                    Address.host(host),
                    new LedgerCommand.WakeUp(
                            "for the disks of " + order.attempt().workload())));
        }
    }

    @Override
    public void deliver(LockspaceOrder order) {
        send(new ToAgent.OfLockspace(epoch, order));
        noteIfUndelivered(Address.lockspace(order.lockspace()));
        noteIfUndelivered(Address.membership(host, order.lockspace()));
        if (connected == null && recorded != null && recorded.off()) {
            new LockspaceWatch(host)
                    .answerForHostThatIsOff(order, recorded.epoch())
                    .ifPresent(router::send);
        }
    }

    private void noteIfUndelivered(Address sender) {
        if (!silence.mayAnswer() && undelivered.size() < MOST_UNDELIVERED) {
            undelivered.add(sender);
        }
    }

    /** Nobody is left there, and a stopped VM must not wait for it for ever. */
    private void answerForHostThatIsOff(Order order) {
        Report report = null;
        if (order instanceof Order.DeleteVm) {
            report = new Report.VmDeleted(order.attempt(), Instant.now());
        } else if (order instanceof Order.DropDisks drop) {
            report = new Report.DisksDropped(order.attempt(), drop.operation());
        } else if (order instanceof Order.Operate operate && !(operate.task() instanceof VmOperation.Migrate)) {
            report = new Report.Operated(order.attempt(), operate.number(), host + " was declared off", Instant.now());
        }
        if (report != null) {
            router.send(new Mail(Address.of(order.attempt().workload()), new WorkloadCommand.Reported(host, report)));
        }
    }

    private void greet(LinkMessage.Dialled dialled) {
        ToServer.Hello hello = dialled.hello();
        if (hello.clusterId() != null && !hello.clusterId().equals(cluster.id())) {
            dismiss(
                    dialled,
                    "The agent's work belongs to cluster " + hello.clusterId() + ", and this is " + cluster.id()
                            + ". Point it at its own cluster, or give it a new data directory.");
        } else if (hello.protocol() < AgentProtocol.VERSION) {
            dismiss(
                    dialled,
                    "The agent speaks protocol " + hello.protocol()
                            + ", which this server does not. Upgrade the agent; its work goes on meanwhile.");
            if (connected == null) {
                silence = Silence.OUTDATED;
                reportSilence();
            }
        } else if (hello.facts().power().sleepAfterSeconds() != null
                && !services.waker().canWake(hello.facts().power())) {
            dismiss(
                    dialled,
                    "Nothing could wake this host from its sleep. Give the agent --wake-on-lan, or every server --wake-command.");
        } else if (connected != null && silence.mayAnswer()) {
            // The other connection's server may be the one that has just been lost.
            displace(rival);
            rival = dialled;
            connected.connection().tell(new LinkMessage.Probe());
            getContext().scheduleOnce(Duration.ofSeconds(2), getContext().getSelf(), new ProbeOverdue(dialled.id()));
        } else {
            displace(dialling);
            dialling = dialled;
            getContext().watchWith(dialled.connection(), new Gone(dialled.id()));
            router.tell(
                    Address.host(host),
                    new Message.Envelope(
                            new HostCommand.Connect(host, dialled.id(), hello, cluster.restoreEpoch()),
                            getContext().getSelf().narrow(),
                            null));
        }
    }

    @Override
    public void accept(LinkCommand.Accept accept) {
        LinkMessage.Dialled dialled = dialling;
        if (isOf(connected, accept.connection()) && accept.epoch() > epoch) {
            // This link's predecessor asked the host too, so the connection's epoch is out of date.
            dismiss(connected, "The servers failed over while this connection was being welcomed.");
        }
        if (dialled == null || !dialled.id().equals(accept.connection())) {
            return;
        }
        displace(connected);
        connected = dialled;
        dialling = null;
        epoch = accept.epoch();
        dialled.connection().tell(new LinkMessage.Accepted(getContext().getSelf(), epoch, accept.restored()));
        LOG.info("Host {} is connected (link {})", host, epoch);
        heard();
    }

    private void follow(LinkMessage.Status status) {
        lastHeard = status.lastHeard();
        lastScans = status.scans();
        if (status.answering()) {
            dismiss(
                    rival,
                    "Another agent is connected as " + host + ", and is answering. Give each host its own --name.");
            rival = null;
            heard();
        } else {
            silence = silence.unresponsive();
            greetRival();
        }
        reportSilence();
    }

    private void heard() {
        silence = Silence.HEARD;
        undelivered.forEach(sender -> router.send(new Mail(sender, new Command.Wake())));
        undelivered.clear();
    }

    private void disconnect() {
        connected = null;
        silence = silence.closed();
        reportSilence();
        greetRival();
    }

    private void greetRival() {
        LinkMessage.Dialled waiting = rival;
        rival = null;
        if (waiting != null) {
            greet(waiting);
        }
    }

    private void secondPassed() {
        if (!silence.mayAnswer()) {
            silence = silence.oneSecondLonger();
            if (connected != null) {
                connected.connection().tell(new LinkMessage.Probe());
            }
        }
        if (recorded == null && dialling == null && silence.isSuspect()) {
            // This link has moved, and its host may have been passivated.
            router.send(new Mail(Address.host(host), new Command.Wake()));
        }
        reportSilence();
    }

    /** Says so each second until the host's journal agrees, since a judgement can be lost like any message. */
    private void reportSilence() {
        if (recorded != null && recorded.epoch() >= epoch && differsFromRecord(recorded)) {
            router.send(new Mail(
                    Address.host(host),
                    new HostCommand.ReportSilence(
                            recorded.epoch(),
                            silence.verdict(recorded.state()),
                            silence.reason(),
                            lastHeard.heardAt())));
        }
    }

    private void send(ToAgent message) {
        if (connected != null) {
            connected.connection().tell(new LinkMessage.Outgoing(message));
        }
    }

    private static boolean isOf(LinkMessage.@Nullable Dialled connection, String id) {
        return connection != null && connection.id().equals(id);
    }

    private void displace(LinkMessage.@Nullable Dialled dialled) {
        dismiss(dialled, "Another connection has taken over the name " + host + ".");
    }

    private static void dismiss(LinkMessage.@Nullable Dialled dialled, String reason) {
        if (dialled != null) {
            dialled.connection().tell(new LinkMessage.Outgoing(new ToAgent.Goodbye(reason)));
        }
    }
}

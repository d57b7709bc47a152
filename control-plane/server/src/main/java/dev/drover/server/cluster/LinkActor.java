package dev.drover.server.cluster;

import dev.drover.persistence.ClusterRecord;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Pace;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Task;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.HostState;
import dev.drover.server.cluster.LinkMessage.Socket;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.host.HostCommand;
import dev.drover.server.host.Ledger;
import dev.drover.server.host.Pulse;
import dev.drover.server.host.Silence;
import dev.drover.server.policy.OwnerActivity;
import java.time.Duration;
import java.time.Instant;
import java.util.function.BooleanSupplier;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.PreRestart;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A host's ear and mouth: it holds the agent's connection and all that is never journalled. Orders, reports and
 * heartbeats pass through here and not through the host's actor, so none of them waits for a write of the ledger.
 */
final class LinkActor extends AbstractBehavior<Message> {
    private static final Logger LOG = LoggerFactory.getLogger(LinkActor.class);

    private final String host;
    private final ClusterRecord cluster;
    private final Post post;
    private final HostServices services;
    private final BooleanSupplier confirmed;
    private final Crowd crowd;
    private final OpenRequests requests = new OpenRequests();
    private final LockspaceWatch lockspaces;
    private final LoadHistory history = new LoadHistory();

    private LinkCommand.@Nullable Watch recorded;
    private @Nullable Socket dialling;
    private @Nullable Socket connected;
    /** Read by the fencer's threads. */
    private volatile boolean answering;

    private long epoch;
    private ToAgent.@Nullable Restored restored;
    private Pace told = Pace.USUAL;

    private Silence silence = Silence.UNHEARD;
    private Pulse pulse = Pulse.UNKNOWN;
    private OwnerActivity owner = OwnerActivity.NONE;

    private record Second() implements Message {}

    static Behavior<Message> create(
            String host,
            ClusterRecord cluster,
            Post post,
            HostServices services,
            Crowd crowd,
            BooleanSupplier confirmed) {
        return Behaviors.withTimers(timers -> Behaviors.setup(context -> {
            timers.startTimerWithFixedDelay(new Second(), Duration.ofSeconds(1));
            return new LinkActor(context, host, cluster, post, services, crowd, confirmed);
        }));
    }

    private LinkActor(
            ActorContext<Message> context,
            String host,
            ClusterRecord cluster,
            Post post,
            HostServices services,
            Crowd crowd,
            BooleanSupplier confirmed) {
        super(context);
        this.services = services;
        this.confirmed = confirmed;
        this.host = host;
        this.cluster = cluster;
        this.post = post;

        this.crowd = crowd;
        crowd.arrived();
        lockspaces = new LockspaceWatch(host);
    }

    @Override
    public Receive<Message> createReceive() {
        return newReceiveBuilder()
                .onAnyMessage(message -> {
                    handle(message);
                    answering = silence.mayAnswer() || dialling != null;
                    return this;
                })
                .onSignal(PostStop.class, stop -> left())
                .onSignal(PreRestart.class, restart -> left())
                .build();
    }

    private Behavior<Message> left() {
        // The agent may be answering this link's successor.
        answering = true;
        crowd.left();
        return this;
    }

    private void handle(Message message) {
        if (message instanceof Message.Letter letter) {
            obey(letter.command());
        } else if (message instanceof LinkMessage.Incoming incoming) {
            hear(incoming.socket(), incoming.message());
        } else if (message instanceof Second) {
            silence = silence.oneSecondLonger();
            judge();

        } else if (message instanceof LinkMessage.Closed closed
                && closed.socket().equals(connected)) {
            connected = null;
            silence = silence.closed();
            judge();
        } else if (message instanceof LinkMessage.Closed closed
                && closed.socket().equals(dialling)) {
            // Welcoming it later would keep its agent's next connection out.
            dialling = null;
        } else if (message instanceof LinkMessage.TakePulse take) {
            take.replyTo()
                    .tell(new LinkMessage.PulseIs(
                            pulse,
                            history.of(take.claim()),
                            !silence.mayAnswer(),
                            lockspaces.whyWaiting(take.claim())));
        } else if (message instanceof LinkMessage.TakeScans take) {
            take.replyTo().tell(new LinkMessage.Scans(lockspaces.scans()));
        } else if (message instanceof LinkMessage.Request request) {
            requests.ask(request, silence.mayAnswer() ? connected : null);
        }
    }

    private void obey(Command command) {
        if (command instanceof LinkCommand.Deliver deliver && connected != null) {
            connected.send(new ToAgent.Ordered(
                    epoch,
                    deliver.order() instanceof Order.StartJob job
                                    && !services.isAddedUser().test(job.owner())
                            ? job.ofOrdinaryAccount()
                            : deliver.order()));
        } else if (command instanceof LinkCommand.Deliver deliver && recorded != null && recorded.off()) {
            answerForTheDead(deliver.order());
        } else if (command instanceof LinkCommand.Deliver deliver
                && recorded != null
                && recorded.state() == HostState.ASLEEP
                && (deliver.order() instanceof Order.DeleteVm || deliver.order() instanceof Order.Operate)) {
            post.send(new Mail(
                    Address.host(host),
                    new LedgerCommand.Rouse(
                            "for the disks of " + deliver.order().attempt().workload())));
        } else if (command instanceof LinkCommand.DeliverToLockspace deliver && connected != null) {
            connected.send(new ToAgent.OfLockspace(epoch, deliver.order()));
        } else if (command instanceof LinkCommand.DeliverToLockspace deliver && recorded != null && recorded.off()) {
            lockspaces.answerForTheDead(deliver.order(), recorded.epoch()).ifPresent(post::send);
        } else if (command instanceof LinkCommand.Watch watch
                && (recorded == null || watch.epoch() >= recorded.epoch())) {
            recorded = watch;
            if (watch.state() == HostState.ASLEEP && watch.epoch() == epoch && connected != null) {
                connected.send(new ToAgent.Sleep());
            }
        } else if (command instanceof LinkCommand.Retain retain && connected != null) {
            connected.send(new ToAgent.Retain(retain.seconds()));
        } else if (command instanceof LinkCommand.Fence fence) {
            services.fencer().fence(host, fence.epoch(), () -> !answering && confirmed.getAsBoolean(), post);
        } else if (command instanceof LinkCommand.DeclineIfIdle offered) {
            if (silence.mayAnswer()
                    && pulse.sample() != null
                    && pulse.use(offered.grant().claim()) == null) {
                offered.grant().decline().mail().forEach(post::send);
            }
        } else if (command instanceof LinkCommand.Ahead ahead
                && dialling != null
                && dialling.id().equals(ahead.connection())) {
            dismiss(dialling, "This host has run work that the database does not know of.");
            dialling = null;
            // No restore would get past a claim from the future, and each would pause the cluster.
            if (Ledger.eraOf(ahead.claim())
                    <= Math.max(cluster.restoreEpoch(), ClusterRecord.epochAt(Instant.now()) - 1)) {
                services.hostIsAhead().accept(host);
            }
        } else if (command instanceof LinkCommand.Knock knock) {
            services.waker().knock(host, knock.card());
        } else if (command instanceof LinkCommand.Reject reject
                && dialling != null
                && dialling.id().equals(reject.connection())) {
            dismiss(dialling, reject.why());
            dialling = null;
        } else if (command instanceof LinkCommand.Recap recap) {
            passOnSample(recap.slot());
        } else if (command instanceof LinkCommand.Accept accept
                && dialling != null
                && dialling.id().equals(accept.connection())) {
            dismiss(connected, "Another connection has taken over the name " + host + ".");
            connected = dialling;
            dialling = null;
            epoch = accept.epoch();
            told = crowd.pace();
            silence = Silence.heard(told);
            pulse = Pulse.first(Instant.now());
            restored = accept.restored();
            connected.send(new ToAgent.Welcome(
                    AgentProtocol.VERSION,
                    cluster.id(),
                    cluster.restoreEpoch(),
                    epoch,
                    restored,
                    cluster.authority().certificate()));
            LOG.info("Host {} is connected (link {})", host, epoch);
        }
    }

    /** Nobody is left on a host that was declared off, and a stopped VM must not wait for it for ever. */
    private void answerForTheDead(Order order) {
        if (order instanceof Order.DeleteVm) {
            report(new Report.VmDeleted(order.attempt(), Instant.now()));
        } else if (order instanceof Order.Operate operate && !(operate.task() instanceof Task.Migrate)) {
            report(new Report.Operated(order.attempt(), operate.number(), host + " was declared off", Instant.now()));
        }
    }

    private void hear(Socket socket, ToServer message) {
        if (message instanceof ToServer.Hello hello) {
            greet(socket, hello);
            return;
        }
        if (!socket.equals(connected)) {
            dismiss(socket, "This connection is not the host's present one.");
            return;
        }
        told = message instanceof ToServer.Heartbeat ? crowd.pace() : told;
        silence = Silence.heard(told);
        if (message instanceof ToServer.Heartbeat heartbeat) {
            pulse = pulse.with(heartbeat, Instant.now());
            socket.send(new ToAgent.HeartbeatAnswer(
                    heartbeat.number(),
                    told.equals(Pace.USUAL) ? null : told,
                    recorded != null && recorded.wantsSamples()));
        } else if (message instanceof LoadSample sample) {
            sampled(sample);
        } else if (message instanceof Report report) {
            report(report);
        } else if (message instanceof ToServer.SinceBackup news) {
            post.send(new Mail(Address.host(host), new HostCommand.SinceBackup(epoch, news)));
        } else if (message instanceof ToServer.VmSinceBackup found && isForgotten(found.report())) {
            foundWork().takeUp(found);
        } else if (message instanceof ToServer.JobSinceBackup found && isForgotten(found.report())) {
            foundWork().takeUp(found);
        } else if (message instanceof ToServer.DisksMeasured disks) {
            post.send(new Mail(Address.host(host), new HostCommand.Measured(disks.storage())));
        } else if (message instanceof LockspaceNews news) {
            lockspaces.hear(news, epoch).ifPresent(post::send);
        } else if (message instanceof ToServer.Answer answer) {
            requests.answered(answer);
        }
    }

    private boolean isForgotten(Report report) {
        return restored != null && restored.hasForgotten(report.attempt().claim());
    }

    private FoundWork foundWork() {
        return new FoundWork(host, services.inventory(), post, cluster.restoreEpoch());
    }

    private void report(Report report) {
        boolean beforeRestore = Ledger.eraOf(report.attempt().claim()) < cluster.restoreEpoch();
        post.send(new Mail(
                Address.of(report.attempt().workload()), new WorkloadCommand.Reported(host, report, beforeRestore)));
    }

    private void sampled(LoadSample sample) {
        Instant now = Instant.now();
        pulse = pulse.with(sample, now);
        owner = owner.next(sample);
        history.add(sample, now);
        if (recorded != null && recorded.wantsSamples()) {
            passOnSample(null);
        }
    }

    /** A policy is never applied to what a silent host once said. */
    private void passOnSample(@Nullable Integer onlySlot) {
        if (pulse.sample() != null && silence.mayAnswer()) {
            post.send(new Mail(
                    Address.host(host),
                    new HostCommand.Sampled(owner, pulse.sample().slots(), onlySlot)));
        }
    }

    private void greet(Socket socket, ToServer.Hello hello) {
        if (hello.protocol() < AgentProtocol.VERSION) {
            dismiss(
                    socket,
                    "The agent speaks protocol " + hello.protocol()
                            + ", which this server does not. Upgrade the agent.");
        } else if (hello.clusterId() != null && !hello.clusterId().equals(cluster.id())) {
            dismiss(
                    socket,
                    "The agent's work belongs to cluster " + hello.clusterId() + ", and this is " + cluster.id()
                            + ". Point it at its own cluster, or give it a new data directory.");
        } else if (hello.facts().power().sleepAfterSeconds() != null
                && !services.waker().canWake(hello.facts().power())) {
            dismiss(
                    socket,
                    "Nothing could wake this host from its sleep. Give the agent --wake-on-lan, or every server --wake-command.");
        } else if (silence.mayAnswer()) {
            dismiss(
                    socket,
                    "Another agent is connected as " + host + ", and is answering. Give each host its own --name.");
        } else {
            dismiss(dialling, "Another connection has taken over the name " + host + ".");
            dialling = socket;
            post.send(new Mail(
                    Address.host(host), new HostCommand.Connect(host, socket.id(), hello, cluster.restoreEpoch())));
        }
    }

    private static void dismiss(@Nullable Socket socket, String reason) {
        if (socket != null) {
            socket.send(new ToAgent.Goodbye(reason));
        }
    }

    /** Says so each second until the host's journal agrees, since a judgement can be lost like any message. */
    private void judge() {
        if (recorded != null && recorded.epoch() >= epoch && silence.verdict(recorded.state()) != recorded.state()) {
            post.send(new Mail(
                    Address.host(host),
                    new HostCommand.Judge(
                            recorded.epoch(), silence.verdict(recorded.state()), silence.reason(), pulse.heardAt())));
        }
        requests.expire(silence.mayAnswer());
    }
}

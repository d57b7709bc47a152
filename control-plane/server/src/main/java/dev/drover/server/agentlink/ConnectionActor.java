package dev.drover.server.agentlink;

import dev.drover.persistence.ClusterRecord;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.Digest;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.agent.Pace;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.host.HostState;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.host.HostCommand;
import dev.drover.server.host.HostTelemetry;
import dev.drover.server.host.Ledger;
import dev.drover.server.host.Silence;
import dev.drover.server.policy.OwnerActivity;
import dev.drover.server.runtime.Message;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.jspecify.annotations.Nullable;

/**
 * One agent's connection, on the server that holds its socket. It answers heartbeats and keeps what was heard lately,
 * so that only changes go on to the sharded actors. It has no timer.
 */
final class ConnectionActor extends AbstractBehavior<Message> {
    private static final int LONGEST_SILENCE_SECONDS = 120;

    private static final int HELLO_AGAIN_SECONDS = 2;

    private final String id = UUID.randomUUID().toString();
    private final String host;
    private final Predicate<ToAgent> socket;
    private final AgentConnections server;
    private final AtomicInteger secondsLeft = new AtomicInteger(Silence.UNRESPONSIVE_SECONDS);
    private final OpenRequests requests = new OpenRequests();
    private final LockspaceWatch lockspaces;
    private final LoadHistory history = new LoadHistory();
    private LinkMessage.@Nullable Dialled dialled;
    private LinkMessage.@Nullable Accepted accepted;
    private Pace pace = Pace.USUAL;
    private HostTelemetry lastHeard = HostTelemetry.UNKNOWN;
    private OwnerActivity owner = OwnerActivity.NONE;
    private int silentSeconds;
    private boolean watched;
    private boolean wantsSamples;

    record Heard(ToServer message) implements Message {}

    record Silent() implements Message {}

    record Closed() implements Message {}

    ConnectionActor(ActorContext<Message> context, String host, Predicate<ToAgent> socket, AgentConnections server) {
        super(context);
        this.host = host;
        this.socket = socket;
        this.server = server;
        lockspaces = new LockspaceWatch(host);
        server.watch(context.getSelf(), secondsLeft);
    }

    @Override
    public Receive<Message> createReceive() {
        return newReceiveBuilder()
                .onAnyMessage(message -> {
                    handle(message);
                    return message instanceof Closed || silentSeconds > LONGEST_SILENCE_SECONDS
                            ? Behaviors.stopped()
                            : this;
                })
                .onSignal(PostStop.class, stop -> {
                    server.forget(getContext().getSelf());
                    requests.expire(false);
                    tellLink(false);
                    send(new ToAgent.Goodbye("The server has given this connection up."));
                    return this;
                })
                .build();
    }

    private void handle(Message message) {
        if (message instanceof Heard heard) {
            hear(heard.message());
        } else if (message instanceof LinkMessage.Outgoing outgoing) {
            send(outgoing.message());
        } else if (message instanceof Silent && secondsLeft.get() <= 0) {
            silentSeconds++;
            requests.expire(false);
            tellLink(false);
            announce();
        } else if (message instanceof LinkMessage.Accepted link) {
            welcome(link);
        } else if (message instanceof LinkMessage.Probe) {
            tellLink(isAnswering());
        } else if (message instanceof LinkMessage.ReadTelemetry take) {
            take.replyTo()
                    .tell(new LinkMessage.TelemetryReply(
                            lastHeard, history.of(take.claim()), !isAnswering(), lockspaces.whyWaiting(take.claim())));
        } else if (message instanceof LinkMessage.ReadScans take) {
            take.replyTo().tell(new LinkMessage.Scans(lockspaces.scans()));
        } else if (message instanceof LinkMessage.Request request) {
            requests.ask(request, isAnswering(), this::send);
        } else if (message instanceof Message.Envelope envelope) {
            obey(envelope.command());
            envelope.giveReceipt();
        }
    }

    /** Repeated until it is accepted: one is lost while the servers fail over, and a new connection would cost far more. */
    private void announce() {
        if (dialled != null) {
            secondsLeft.set(HELLO_AGAIN_SECONDS);
            server.router.tell(Address.link(host), dialled);
        }
    }

    private void welcome(LinkMessage.Accepted link) {
        if (accepted != null) {
            // The link has moved, and both it and its successor have accepted this connection.
            getContext().getSelf().tell(new Closed());
            return;
        }
        accepted = link;
        dialled = null;
        silentSeconds = 0;
        // The link's successor would know nothing of this connection, so the agent must dial again.
        getContext().watchWith(link.link(), new Closed());
        pace = server.pace();
        lastHeard = HostTelemetry.first(Instant.now());
        ClusterRecord cluster = server.cluster;
        send(new ToAgent.Welcome(
                AgentProtocol.VERSION,
                cluster.id(),
                cluster.restoreEpoch(),
                link.epoch(),
                link.restored(),
                cluster.authority().certificate()));
        noteHeard();
    }

    private void obey(Command command) {
        if (command instanceof LinkCommand.Watch watch) {
            wantsSamples = watch.wantsSamples();
            if (watch.state() == HostState.ASLEEP) {
                send(new ToAgent.Sleep());
            } else if (watched) {
                // The host has changed or was woken, as after a failover. The first digest comes unasked.
                send(new ToAgent.AskDigest());
            }
            watched = true;
        } else if (command instanceof LinkCommand.RepeatSample repeatSample) {
            passOnSample(repeatSample.slot());
        } else if (command instanceof LinkCommand.DeclineIfIdle offered
                && isAnswering()
                && lastHeard.sample() != null
                && lastHeard.use(offered.grant().claim()) == null) {
            offered.grant().decline().mail().forEach(server.router::send);
        }
    }

    private void hear(ToServer message) {
        if (message instanceof ToServer.Hello hello) {
            dialled = new LinkMessage.Dialled(id, getContext().getSelf(), hello);
            announce();
            return;
        }
        LinkMessage.Accepted link = accepted;
        if (link == null) {
            send(new ToAgent.Goodbye("This connection has not been welcomed."));
            return;
        }
        if (message instanceof ToServer.Heartbeat heartbeat) {
            pace = server.pace();
            lastHeard = lastHeard.with(heartbeat, Instant.now());
            send(new ToAgent.HeartbeatAnswer(heartbeat.number(), pace.equals(Pace.USUAL) ? null : pace, wantsSamples));
            requests.expire(true);
        } else if (message instanceof LoadSample sample) {
            sampled(sample);
        } else if (message instanceof ToServer.Answer answer) {
            requests.answered(answer);
        } else if (message instanceof ToServer.WithReceipt wanted) {
            forward(link, wanted.news(), () -> send(new ToAgent.Receipt(wanted.number())));
        } else {
            forward(link, message, () -> {});
        }
        noteHeard();
    }

    /** Passes on what an entity must hear of. */
    private void forward(LinkMessage.Accepted link, ToServer message, Runnable received) {
        Address own = Address.host(host);
        if (message instanceof Report report) {
            boolean beforeRestore = Ledger.eraOf(report.attempt().claim()) < server.cluster.restoreEpoch();
            server.forward(
                    List.of(host, report.attempt(), report.getClass()),
                    new Mail(
                            Address.of(report.attempt().workload()),
                            new WorkloadCommand.Reported(host, report, beforeRestore)),
                    received);
        } else if (message instanceof Digest digest) {
            server.forward(host, new Mail(own, new HostCommand.Reconcile(link.epoch(), digest)), received);
        } else if (message instanceof LockspaceNews news) {
            lockspaces
                    .hear(news, link.epoch())
                    .ifPresent(mail ->
                            server.forward(news instanceof LockspaceNews.Standing ? mail.to() : mail, mail, received));
        } else if (message instanceof ToServer.SinceBackup news) {
            server.forward(List.of(host), new Mail(own, new HostCommand.SinceBackup(link.epoch(), news)), received);
        } else if (message instanceof ToServer.Facts news) {
            server.forward(
                    List.of(host, ToServer.Facts.class),
                    new Mail(own, new HostCommand.UpdateFacts(link.epoch(), news.facts())),
                    received);
        } else if (message instanceof ToServer.VmSinceBackup found && isForgotten(link, found.report())) {
            foundWork().takeUp(found);
        } else if (message instanceof ToServer.JobSinceBackup found && isForgotten(link, found.report())) {
            foundWork().takeUp(found);
        }
    }

    private static boolean isForgotten(LinkMessage.Accepted link, Report report) {
        return link.restored() != null
                && link.restored().hasForgotten(report.attempt().claim());
    }

    private FoundWork foundWork() {
        return new FoundWork(host, server.services.inventory(), server.router, server.cluster.restoreEpoch());
    }

    private void sampled(LoadSample sample) {
        Instant now = Instant.now();
        lastHeard = lastHeard.with(sample, now);
        owner = owner.next(sample);
        history.add(sample, now);
        noteHeard();
        if (wantsSamples) {
            passOnSample(null);
        }
    }

    /** A policy is never applied to what a silent host once said. */
    private void passOnSample(@Nullable Integer onlySlot) {
        if (lastHeard.sample() != null && isAnswering()) {
            server.router.send(new Mail(
                    Address.host(host),
                    new HostCommand.Sampled(owner, lastHeard.sample().slots(), onlySlot)));
        }
    }

    private void noteHeard() {
        secondsLeft.set(Silence.UNRESPONSIVE_SECONDS + (int) pace.grace().toSeconds());
        if (silentSeconds > 0) {
            silentSeconds = 0;
            tellLink(true);
        }
    }

    private boolean isAnswering() {
        return accepted != null && silentSeconds == 0;
    }

    private void tellLink(boolean answering) {
        if (accepted != null) {
            accepted.link().tell(new LinkMessage.Status(id, answering, lastHeard, lockspaces.scans()));
        }
    }

    /** An agent that falls too far behind loses its connection, and is told afresh on the next. */
    private void send(ToAgent message) {
        if (!socket.test(message)) {
            getContext().getSelf().tell(new Closed());
        }
    }
}

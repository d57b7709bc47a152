package dev.drover.server.cluster;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.drover.persistence.ClusterRecord;
import dev.drover.persistence.Database;
import dev.drover.persistence.Presence;
import dev.drover.persistence.Roster;
import dev.drover.persistence.catalog.CatalogKeeper;
import dev.drover.persistence.catalog.DamagedActors;
import dev.drover.persistence.journal.JournalDao;
import dev.drover.protocol.Refusal;
import dev.drover.server.entity.Address;
import dev.drover.server.journal.Kind;
import dev.drover.server.metrics.Meters;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.AddressFromURIString;
import org.apache.pekko.actor.BootstrapSetup;
import org.apache.pekko.actor.CoordinatedShutdown;
import org.apache.pekko.actor.setup.ActorSystemSetup;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.SupervisorStrategy;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.sharding.typed.javadsl.ClusterSharding;
import org.apache.pekko.cluster.sharding.typed.javadsl.Entity;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.ClusterSingleton;
import org.apache.pekko.cluster.typed.Join;
import org.apache.pekko.cluster.typed.JoinSeedNodes;
import org.apache.pekko.cluster.typed.SingletonActor;
import org.apache.pekko.cluster.typed.Subscribe;
import org.apache.pekko.remote.artery.tcp.SSLEngineProviderSetup;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This server as a member of its Pekko cluster. A lone server is a cluster of one. */
public final class Node {
    /** What a server answers while the others may have given it up. */
    public static final Refusal UNCONFIRMED = new Refusal(
            Refusal.Code.UNAVAILABLE,
            "This server has lost touch with the database.",
            "Try again, or try another server.");

    private static final Logger LOG = LoggerFactory.getLogger(Node.class);

    private final Roster roster;
    private final ActorSystem<ClusterEvent.MemberEvent> system;
    private final Cluster cluster;
    private final Post post;
    private final Waker waker;
    private final ActorRef<Message> scheduler;
    private final CompletableFuture<Void> up = new CompletableFuture<>();
    private final CompletableFuture<Void> scheduling = new CompletableFuture<>();

    /** Where the other servers reach this one. Port 0 is any that is free. */
    public record Place(String address, int port) {}

    public Node(
            Place place,
            ClusterRecord record,
            Database database,
            Roster roster,
            Presence presence,
            CatalogKeeper keeper,
            Meters meters,
            HostServices services) {
        this.roster = roster;
        this.waker = services.waker();
        Config config =
                ConfigFactory.load(ConfigFactory.parseMap(Map.of("hostname", place.address(), "port", place.port()))
                        .atPath("pekko.remote.artery.canonical")
                        .withFallback(ConfigFactory.parseResources(Node.class, "cluster.conf"))
                        .withFallback(database.journalConfig()));
        system = ActorSystem.create(
                Behaviors.receiveMessage(this::memberChanged),
                "drover",
                ActorSystemSetup.create(
                        BootstrapSetup.create(config),
                        SSLEngineProviderSetup.create(unused -> new MutualTls(record.remoting())),
                        new ResolverLease.Source(roster),
                        new JournalDao.Writer(presence)));
        cluster = Cluster.get(system);
        post = new Post(system, this::scheduler);
        scheduler = ClusterSingleton.get(system)
                .init(SingletonActor.of(
                        restarting(SchedulerActor.create(
                                post, database, () -> scheduling.thenCompose(started -> keeper.fresh()))),
                        "scheduler"));

        ClusterSharding sharding = ClusterSharding.get(system);
        Crowd crowd = new Crowd();
        JournalledActor.Surroundings surroundings = new JournalledActor.Surroundings(
                post,
                crowd,
                presence::isConfirmed,
                meters::journalled,
                keeper::written,
                new DamagedActors(database)::setAside);
        sharding.init(Entity.of(
                Post.key(Address.Type.LINK),
                link -> restarting(
                        LinkActor.create(link.getEntityId(), record, post, services, crowd, presence::isConfirmed))));
        for (Kind kind : Kind.values()) {
            sharding.init(Entity.of(
                            Post.key(kind.type()),
                            entity -> Behaviors.<Message>setup(context -> new JournalledActor(
                                    context,
                                    new Address(kind.type(), entity.getEntityId()),
                                    entity.getShard(),
                                    surroundings)))
                    .withStopMessage(JournalledActor.Signal.STOP));
        }
        cluster.subscriptions().tell(Subscribe.create(system, ClusterEvent.MemberEvent.class));
        system.systemActorOf(restarting(RollCall.create(database, roster)), "roll-call", Props.empty());
    }

    /** Joins the servers on the roster, or founds the cluster. Completes once this one is a member. */
    public CompletableFuture<Void> join() {
        List<String> members = roster.enter(cluster.selfMember().address().toString());
        LOG.info(
                members.isEmpty() ? "No other server is alive, so this one founds the cluster" : "Joining {}", members);
        cluster.manager()
                .tell(
                        members.isEmpty()
                                ? Join.create(cluster.selfMember().address())
                                : new JoinSeedNodes(members.stream()
                                        .map(AddressFromURIString::parse)
                                        .toList()));
        return up;
    }

    private Behavior<ClusterEvent.MemberEvent> memberChanged(ClusterEvent.MemberEvent event) {
        boolean self =
                event.member().uniqueAddress().equals(cluster.selfMember().uniqueAddress());
        String address = event.member().address().toString();
        if (event instanceof ClusterEvent.MemberUp && self) {
            up.complete(null);
        } else if (event instanceof ClusterEvent.MemberRemoved && !self && isStaying()) {
            LOG.info("The server at {} is gone", address);
            var unused = roster.strike(address).exceptionally(failure -> {
                LOG.warn("Could not strike {} from the roster: {}", address, failure.toString());
                return 0;
            });
            recall();
        }
        return Behaviors.same();
    }

    /** Pekko tells a server that is on its way out that all the others were removed, and it must not strike them off. */
    private boolean isStaying() {
        return !cluster.isTerminated() && cluster.selfMember().status().equals(MemberStatus.up());
    }

    /** Until this, a scheduler on this server reads no catalog, and so places nothing. */
    public void startScheduling() {
        scheduling.complete(null);
    }

    /** Mail may have been lost wholesale, so every actor with unfinished business must be woken. */
    public void recall() {
        post.tell(Address.SCHEDULER, new SchedulerActor.Recall());
    }

    /** Hands this server's actors to the others, if there are any. */
    public CompletableFuture<?> leave() {
        return cluster.state().members().size() > 1
                ? CoordinatedShutdown.get(system)
                        .runAll(CoordinatedShutdown.jvmExitReason())
                        .toCompletableFuture()
                : completedFuture(null);
    }

    /** Stops every actor, and closes the ports. */
    public CompletableFuture<?> abandon() {
        system.terminate();
        return system.getWhenTerminated().toCompletableFuture();
    }

    private static <T> Behavior<T> restarting(Behavior<T> behavior) {
        return Behaviors.supervise(behavior).onFailure(SupervisorStrategy.restart());
    }

    private ActorRef<Message> scheduler() {
        return scheduler;
    }

    static long steadyMillis() {
        return System.nanoTime() / 1_000_000;
    }

    public ActorSystem<?> system() {
        return system;
    }

    public Post post() {
        return post;
    }

    public Waker waker() {
        return waker;
    }
}

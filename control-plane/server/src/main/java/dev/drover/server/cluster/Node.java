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
import dev.drover.persistence.catalog.UnfinishedTable;
import dev.drover.persistence.journal.JournalDao;
import dev.drover.server.agentlink.AgentConnections;
import dev.drover.server.agentlink.HostServices;
import dev.drover.server.agentlink.LinkActor;
import dev.drover.server.agentlink.Waker;
import dev.drover.server.entity.Address;
import dev.drover.server.metrics.Meters;
import dev.drover.server.runtime.Clocks;
import dev.drover.server.runtime.EntityActor;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.runtime.EntityRuntime;
import dev.drover.server.runtime.Message;
import dev.drover.server.scheduler.actor.SchedulerActor;
import dev.drover.server.scheduler.actor.SchedulerMessage;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.Done;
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
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.Join;
import org.apache.pekko.cluster.typed.JoinSeedNodes;
import org.apache.pekko.cluster.typed.Subscribe;
import org.apache.pekko.remote.artery.tcp.SSLEngineProviderSetup;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This server as a member of its Pekko cluster. A lone server is a cluster of one. */
public final class Node {

    private static final Logger LOG = LoggerFactory.getLogger(Node.class);

    private final Roster roster;
    private final ActorSystem<ClusterEvent.MemberEvent> system;
    private final Cluster cluster;
    private final EntityRouter entities;
    private final Waker waker;
    private final AgentConnections agents;
    private final CompletableFuture<Void> up = new CompletableFuture<>();
    private final CompletableFuture<Void> scheduling = new CompletableFuture<>();

    /** Where the other servers reach this one. Port 0 is any that is free. */
    public record Place(String address, String bind, int port) {}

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
        Config config = ConfigFactory.load(ConfigFactory.parseMap(Map.of(
                        "canonical.hostname",
                        place.address(),
                        "canonical.port",
                        place.port(),
                        "bind.hostname",
                        place.bind()))
                .atPath("pekko.remote.artery")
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
        DamagedActors damaged = new DamagedActors(database);
        EntityActor.Writes writes = new EntityActor.Writes(meters::journalled, keeper::written);
        entities = new EntityRouter(system, new EntityRouter.Actors() {
            @Override
            public Behavior<Message> entity(
                    Address address, ActorRef<ClusterSharding.ShardCommand> shard, EntityRouter router) {
                // A link that fails stops, so that its connection ends and its agent dials again.
                return Behaviors.setup(context -> address.type() == Address.Type.LINK
                        ? new LinkActor(context, address.id(), record, router, services, presence::isConfirmed)
                        : new EntityActor(
                                context,
                                address,
                                shard,
                                new EntityRuntime.Server(
                                        router, Clocks.SYSTEM, presence::isConfirmed, damaged::setAside),
                                writes));
            }

            @Override
            public Behavior<Message> scheduler(EntityRouter router) {
                return restarting(SchedulerActor.create(
                        router,
                        new UnfinishedTable(database, () -> scheduling.thenCompose(started -> keeper.fresh()))));
            }
        });
        agents = new AgentConnections(system, entities, record, services);
        cluster.subscriptions().tell(Subscribe.create(system, ClusterEvent.MemberEvent.class));
        system.systemActorOf(
                restarting(DeadServerDetector.create(database, roster)), "dead-server-detector", Props.empty());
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
            // The reload comes afterwards, since it could write until it was struck off.
            var unused = roster.strike(address).whenComplete((struck, failure) -> {
                if (failure != null) {
                    LOG.warn("Could not strike {} from the roster: {}", address, failure.toString());
                }
                reloadCatalog();
            });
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
    public void reloadCatalog() {
        entities.tell(Address.SCHEDULER, new SchedulerMessage.ReloadCatalog());
    }

    /** Hands this server's actors to the others, if there are any. */
    public CompletableFuture<?> leave() {
        return cluster.state().members().size() > 1
                ? CoordinatedShutdown.get(system)
                        .runAll(CoordinatedShutdown.jvmExitReason())
                        .toCompletableFuture()
                : completedFuture(null);
    }

    /** Completes without waiting for every actor to stop, since one may be stuck on a database that is out of reach. */
    public CompletionStage<?> whenOut() {
        CompletableFuture<Done> out = new CompletableFuture<>();
        CoordinatedShutdown.get(system).addTask(CoordinatedShutdown.PhaseBeforeActorSystemTerminate(), "out", () -> {
            out.complete(Done.done());
            return out;
        });
        return CompletableFuture.anyOf(out, system.getWhenTerminated().toCompletableFuture());
    }

    /** Stops every actor, and closes the ports. */
    public CompletableFuture<?> abandon() {
        system.terminate();
        return system.getWhenTerminated().toCompletableFuture();
    }

    private static <T> Behavior<T> restarting(Behavior<T> behavior) {
        return Behaviors.supervise(behavior).onFailure(SupervisorStrategy.restart());
    }

    public AgentConnections agents() {
        return agents;
    }

    public ActorSystem<?> system() {
        return system;
    }

    public EntityRouter entities() {
        return entities;
    }

    public Waker waker() {
        return waker;
    }
}

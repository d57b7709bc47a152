package dev.drover.server.cluster;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.drover.persistence.ClusterRecord;
import dev.drover.persistence.Database;
import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.CatalogKeeper;
import dev.drover.server.entity.Address;
import dev.drover.server.journal.Kind;
import org.apache.pekko.actor.BootstrapSetup;
import org.apache.pekko.actor.setup.ActorSystemSetup;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.SupervisorStrategy;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.sharding.typed.javadsl.ClusterSharding;
import org.apache.pekko.cluster.sharding.typed.javadsl.Entity;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.ClusterSingleton;
import org.apache.pekko.cluster.typed.Join;
import org.apache.pekko.cluster.typed.SingletonActor;
import org.apache.pekko.remote.artery.tcp.SSLEngineProviderSetup;

/** This server as a member of its Pekko cluster, which is a cluster of one. */
public final class Node {
    private final ActorSystem<Void> system;
    private final Post post;
    private final ActorRef<Message> scheduler;

    public Node(Database database, Catalog catalog, CatalogKeeper keeper) {
        ClusterRecord record = ClusterRecord.load(database, MutualTls::generate);
        Config config = ConfigFactory.load(
                ConfigFactory.parseResources(Node.class, "cluster.conf").withFallback(database.journalConfig()));
        system = ActorSystem.create(
                Behaviors.empty(),
                "drover",
                ActorSystemSetup.create(
                        BootstrapSetup.create(config),
                        SSLEngineProviderSetup.create(unused -> new MutualTls(record.remoting()))));
        post = new Post(system, this::scheduler);
        scheduler = ClusterSingleton.get(system)
                .init(SingletonActor.of(restarting(SchedulerActor.create(post, catalog, keeper)), "scheduler"));

        ClusterSharding sharding = ClusterSharding.get(system);
        sharding.init(Entity.of(
                Post.key(Address.Type.LINK), link -> restarting(LinkActor.create(link.getEntityId(), record, post))));
        for (Kind kind : Kind.values()) {
            sharding.init(Entity.of(
                            Post.key(kind.type()),
                            entity -> Behaviors.<Message>setup(context -> new JournalledActor(
                                    context,
                                    new Address(kind.type(), entity.getEntityId()),
                                    entity.getShard(),
                                    post,
                                    keeper::written)))
                    .withStopMessage(JournalledActor.Signal.STOP));
        }
        // Last, so that every kind of actor can be reached by the time that the scheduler starts waking them.
        Cluster cluster = Cluster.get(system);
        cluster.manager().tell(Join.create(cluster.selfMember().address()));
    }

    private static Behavior<Message> restarting(Behavior<Message> behavior) {
        return Behaviors.supervise(behavior).onFailure(SupervisorStrategy.restart());
    }

    private ActorRef<Message> scheduler() {
        return scheduler;
    }

    static long steadyMillis() {
        return System.nanoTime() / 1_000_000;
    }

    public ActorSystem<Void> system() {
        return system;
    }

    public Post post() {
        return post;
    }
}

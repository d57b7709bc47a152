package dev.drover.server.runtime;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.pekko.actor.ActorIdentity;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.Join;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import scala.Option;

class SchedulerProxyTest {
    private record Numbered(int number) implements Message {}

    @AutoClose("terminate")
    private final ActorSystem<Void> system =
            ActorSystem.create(Behaviors.empty(), "test", ConfigFactory.parseString("""
                    pekko.actor.provider = cluster
                    pekko.remote.artery.canonical { hostname = "127.0.0.1", port = 0 }
                    pekko.cluster.jmx.enabled = off
                    """));

    @Test
    void messagesWaitForTheSchedulerAndALateAnswerFromAnotherServerDoesNotDivertThem() throws InterruptedException {
        BlockingQueue<Message> received = new LinkedBlockingQueue<>();
        ActorRef<Message> proxy = SchedulerProxy.start(
                system,
                Behaviors.receiveMessage(message -> {
                    received.add(message);
                    return Behaviors.same();
                }),
                DispatcherSelector.defaultDispatcher());
        proxy.tell(new Numbered(1));
        Cluster cluster = Cluster.get(system);
        cluster.manager().tell(Join.create(cluster.selfMember().address()));
        assertThat(received.poll(30, SECONDS)).isEqualTo(new Numbered(1));

        var givenUp = system.classicSystem().deadLetters();
        Adapter.toClassic(proxy).tell(new ActorIdentity(0, Option.apply(givenUp)), givenUp);
        proxy.tell(new Numbered(2));

        assertThat(received.poll(30, SECONDS)).isEqualTo(new Numbered(2));
    }
}

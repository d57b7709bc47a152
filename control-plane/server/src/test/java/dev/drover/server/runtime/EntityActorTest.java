package dev.drover.server.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import dev.drover.protocol.Workload;
import dev.drover.server.Given;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Payer;
import dev.drover.server.job.JobCommand;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.javadsl.AskPattern;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class EntityActorTest {
    private static final int STASH = 10;
    private static final Command READ = new Command.Read();

    private final AtomicBoolean confirmed = new AtomicBoolean(true);
    private final ActorSystem<Message> job = ActorSystem.create(
            Behaviors.<Message>setup(context -> new EntityActor(
                    context,
                    Address.of(Workload.job("1")),
                    context.getSystem().ignoreRef(),
                    new EntityRuntime.Server((to, message) -> {}, Clocks.SYSTEM, confirmed::get, (actor, why) -> {}),
                    new EntityActor.Writes(nanos -> {}, () -> {}))),
            "test",
            ConfigFactory.parseMap(Map.of(
                    "pekko.loglevel",
                    "ERROR",
                    "pekko.persistence.journal.plugin",
                    "pekko.persistence.journal.inmem",
                    "pekko.persistence.typed.stash-capacity",
                    STASH)));

    /** Runs inside a turn, and so decides what stands in the mailbox when that ends. */
    private record During(Runnable turn) implements Command {
        @Override
        public Decision whenAbsent() {
            turn.run();
            return Decision.NOTHING;
        }
    }

    @AfterEach
    void stop() {
        job.terminate();
    }

    @Test
    void aFloodDuringAWriteDoesNotStopTheTurns() {
        CompletableFuture<Message.Reply> last = new CompletableFuture<>();
        ActorRef<Message.Reply> asker = job.systemActorOf(
                Behaviors.<Message.Reply>receiveMessage(reply -> {
                    last.complete(reply);
                    return Behaviors.stopped();
                }),
                "asker",
                Props.empty());

        tell(1, new During(() -> {
            tell(1, new During(() -> tell(2 * STASH, READ)));
            tell(1, new JobCommand.Submit("1", Given.jobSpec(""), new Payer("ann")));
            tell(EntityRuntime.MOST_COMMANDS_A_TURN, READ);
            job.tell(new Message.Envelope(READ, asker, null));
        }));

        assertThat(last)
                .succeedsWithin(30, TimeUnit.SECONDS)
                .extracting(reply -> reply.state().summary().status())
                .isEqualTo("queued");
    }

    @Test
    void aServerThatMayHaveBeenGivenUpDecidesNothing() {
        confirmed.set(false);
        assertThat(ask(new JobCommand.Submit("1", Given.jobSpec(""), new Payer("ann")))
                        .refusal())
                .isEqualTo(EntityRuntime.UNCONFIRMED);

        confirmed.set(true);
        assertThat(ask(READ)).isEqualTo(new Message.Reply(new Absent(), null));
    }

    private Message.Reply ask(Command command) {
        return AskPattern.<Message, Message.Reply>ask(
                        job,
                        replyTo -> new Message.Envelope(command, replyTo, null),
                        Duration.ofSeconds(30),
                        job.scheduler())
                .toCompletableFuture()
                .join();
    }

    private void tell(int times, Command command) {
        for (int i = 0; i < times; i++) {
            job.tell(new Message.Envelope(command, null, null));
        }
    }
}

package dev.drover.server.runtime;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import org.apache.pekko.actor.AbstractActorWithTimers;
import org.apache.pekko.actor.ActorIdentity;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Identify;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.Terminated;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.Member;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.typed.ClusterSingleton;
import org.apache.pekko.cluster.typed.SingletonActor;
import org.jspecify.annotations.Nullable;

/**
 * Passes messages to the scheduler, which is on the oldest server, and keeps them while it moves. Pekko's own proxy believes a
 * late answer from a server that has been given up, and then never finds the scheduler again.
 */
final class SchedulerProxy extends AbstractActorWithTimers {
    private static final String NAME = "scheduler";
    private static final String PATH = "/system/singletonManager" + NAME + "/" + NAME;
    private static final Duration ASK_EVERY = Duration.ofMillis(100);
    private static final int MOST_KEPT = 10_000;
    private static final Set<MemberStatus> MAY_HAVE_IT =
            Set.of(MemberStatus.up(), MemberStatus.leaving(), MemberStatus.down());

    private final Set<Member> members = new HashSet<>();
    private final Queue<Message> kept = new ArrayDeque<>();
    private @Nullable ActorRef scheduler;

    /** Counts the searches, so that an answer to an earlier one is known. */
    private int search;

    private enum Timer {
        ASK
    }

    /** Has the cluster run one scheduler, and gives this server's way to it. */
    static org.apache.pekko.actor.typed.ActorRef<Message> start(
            ActorSystem<?> system, Behavior<Message> scheduler, DispatcherSelector dispatcher) {
        ClusterSingleton.get(system).init(SingletonActor.of(scheduler, NAME).withProps(dispatcher));
        return Adapter.toTyped(((ExtendedActorSystem) system.classicSystem())
                .systemActorOf(
                        Props.create(SchedulerProxy.class, SchedulerProxy::new)
                                .withDispatcher("pekko.actor.internal-dispatcher"),
                        "scheduler-proxy"));
    }

    @Override
    public void preStart() {
        Cluster.get(getContext().getSystem())
                .subscribe(getSelf(), ClusterEvent.initialStateAsEvents(), ClusterEvent.MemberEvent.class);
    }

    @Override
    public Receive createReceive() {
        return receiveBuilder()
                .match(Message.class, this::pass)
                .match(ClusterEvent.MemberEvent.class, event -> changed(event.member()))
                .matchEquals(Timer.ASK, ask -> ask())
                .match(ActorIdentity.class, this::answered)
                .match(Terminated.class, ended -> {
                    if (ended.getActor().equals(scheduler)) {
                        searchAgain();
                    }
                })
                .build();
    }

    private void pass(Message message) {
        if (scheduler != null) {
            scheduler.tell(message, ActorRef.noSender());
        } else if (kept.add(message) && kept.size() > MOST_KEPT) {
            kept.remove();
        }
    }

    private void changed(Member member) {
        Optional<Member> before = oldest();
        members.remove(member);
        if (MAY_HAVE_IT.contains(member.status())) {
            members.add(member);
        }
        if (!oldest().equals(before)) {
            searchAgain();
        }
    }

    private Optional<Member> oldest() {
        return members.stream().min(Member.ageOrdering());
    }

    private void searchAgain() {
        scheduler = null;
        search++;
        getTimers().startTimerWithFixedDelay(Timer.ASK, Timer.ASK, ASK_EVERY);
        ask();
    }

    private void ask() {
        oldest().ifPresent(member ->
                getContext().actorSelection(member.address() + PATH).tell(new Identify(search), getSelf()));
    }

    private void answered(ActorIdentity answer) {
        if (answer.correlationId().equals(search) && answer.getActorRef().isPresent()) {
            scheduler = getContext().watch(answer.getActorRef().get());
            getTimers().cancel(Timer.ASK);
            while (!kept.isEmpty()) {
                pass(kept.remove());
            }
        }
    }
}

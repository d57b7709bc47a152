package dev.drover.server.cluster;

import dev.drover.persistence.Database;
import dev.drover.persistence.Roster;
import dev.drover.persistence.ServerHeartbeat;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.cluster.Member;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.Down;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells Pekko what only the database knows. A server that was killed need not be waited for as if it might be merely cut
 * off. And one that has lost the database still answers its peers, so it would keep for ever actors that cannot write.
 */
final class DeadServerDetector extends AbstractBehavior<DeadServerDetector.Step> {
    private static final Logger LOG = LoggerFactory.getLogger(DeadServerDetector.class);
    private static final Duration PAUSE = Duration.ofMillis(500);
    private static final Set<MemberStatus> GOING = Set.of(MemberStatus.exiting(), MemberStatus.down());

    private final Cluster cluster;
    private final Database database;
    private final Roster roster;
    private Absences absences;

    sealed interface Step {}

    private record Call() implements Step {}

    /** @param peers the members from before the roster was read, so that none of them is too new to be on it */
    private record Answered(List<Member> peers, List<ServerHeartbeat> roster) implements Step {}

    private record Unanswered() implements Step {}

    static Behavior<Step> create(Database database, Roster roster) {
        return Behaviors.setup(context -> new DeadServerDetector(context, database, roster));
    }

    private DeadServerDetector(ActorContext<Step> context, Database database, Roster roster) {
        super(context);
        this.cluster = Cluster.get(context.getSystem());
        this.database = database;
        this.roster = roster;
        absences = new Absences(address(cluster.selfMember()));
        callLater();
    }

    @Override
    public Receive<Step> createReceive() {
        return newReceiveBuilder()
                .onAnyMessage(step -> {
                    if (step instanceof Call) {
                        call();
                    } else {
                        if (step instanceof Answered answered) {
                            judge(answered);
                        }
                        callLater();
                    }
                    return this;
                })
                .build();
    }

    private void callLater() {
        getContext().scheduleOnce(PAUSE, getContext().getSelf(), new Call());
    }

    private void call() {
        List<Member> peers = peers();
        if (peers.isEmpty()) {
            callLater();
        } else {
            getContext()
                    .pipeToSelf(
                            ServerHeartbeat.take(database),
                            (taken, failure) -> failure == null ? new Answered(peers, taken) : new Unanswered());
        }
    }

    /** The roster decides first, since it lets only one of two servers strike the other. Pekko follows at the next call. */
    private void judge(Answered answered) {
        absences = absences.next(answered.roster());
        Set<String> lapsed = absences.lapsed(cluster.state().getUnreachable().stream()
                .map(DeadServerDetector::address)
                .collect(Collectors.toSet()));
        for (Member peer : peers().stream().filter(answered.peers()::contains).toList()) {
            if (absences.isStruckOff(address(peer))) {
                LOG.warn("The database has lost the server at {}, so the others go on without it", address(peer));
                cluster.manager().tell(new Down(peer.address()));
            } else if (lapsed.contains(address(peer))) {
                var unused = roster.strike(address(peer));
            }
        }
    }

    private List<Member> peers() {
        return StreamSupport.stream(cluster.state().getMembers().spliterator(), false)
                .filter(member -> !member.equals(cluster.selfMember()) && !GOING.contains(member.status()))
                .toList();
    }

    private static String address(Member member) {
        return member.address().toString();
    }
}

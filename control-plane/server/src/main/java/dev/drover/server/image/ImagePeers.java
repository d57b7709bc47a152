package dev.drover.server.image;

import static java.util.Objects.requireNonNullElse;

import dev.drover.server.runtime.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorRefResolver;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.SupervisorStrategy;
import org.apache.pekko.actor.typed.javadsl.AskPattern;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.Subscribe;
import org.apache.pekko.japi.Pair;
import org.apache.pekko.stream.SourceRef;
import org.apache.pekko.stream.StreamRefAttributes;
import org.apache.pekko.stream.StreamRefResolver;
import org.apache.pekko.stream.javadsl.Broadcast;
import org.apache.pekko.stream.javadsl.Flow;
import org.apache.pekko.stream.javadsl.Keep;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.StreamRefs;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** Asks the other servers about their image files, sends them bytes, and answers them. All goes over the cluster's own port. */
public final class ImagePeers {
    private static final String ACTOR = "images";
    private static final Duration ANSWER_PATIENCE = Duration.ofSeconds(5);
    private static final Duration LONGEST_STALL = Duration.ofSeconds(30);
    private static final Duration LONGEST_COPY = Duration.ofDays(1);
    /** Longer than the API lets an upload be silent. */
    private static final Duration LONGEST_SILENCE = Duration.ofMinutes(10);

    private static final int CHUNKS_IN_FLIGHT = 8;
    /** Keeps a question within one message. */
    private static final int CHECKSUMS_A_QUESTION = 10_000;

    private static final Set<MemberStatus> GOING = Set.of(MemberStatus.exiting(), MemberStatus.down());

    private final ImageFiles files;
    private final ActorSystem<?> system;
    private final Cluster cluster;

    /** Asks which of these files a server has. */
    record Survey(Map<String, Long> sizes, ActorRef<Holdings> replyTo) implements PeerMessage {}

    record Holdings(String server, Set<String> checksums, long roomBytes) implements PeerMessage {}

    record Store(String upload, @Nullable String expected, String source, ActorRef<Outcome> replyTo)
            implements PeerMessage {}

    /** The checksum of what a server stored, or else its fault. */
    record Outcome(@Nullable String sha256, @Nullable String fault) implements PeerMessage {}

    /** Images or servers have changed. */
    record Changed() implements PeerMessage {}

    /** The copies that are being sent of one stream. */
    record Copies(List<CompletableFuture<Outcome>> outcomes) {
        /** Call it once the stream has ended. What is left is for each server to flush its file. */
        CompletableFuture<List<Outcome>> await(long sizeBytes) {
            long seconds = Math.min(300, LONGEST_STALL.toSeconds() + (sizeBytes >> 25));
            outcomes.forEach(outcome -> {
                var unused =
                        outcome.completeOnTimeout(new Outcome(null, "It did not answer."), seconds, TimeUnit.SECONDS);
            });
            return CompletableFuture.allOf(outcomes.toArray(CompletableFuture<?>[]::new))
                    .thenApply(all ->
                            outcomes.stream().map(CompletableFuture::join).toList());
        }
    }

    ImagePeers(ImageFiles files, ActorSystem<?> system) {
        this.files = files;
        this.system = system;
        cluster = Cluster.get(system);
    }

    /** Begins to answer. {@code onChange} must return at once. */
    void listen(Runnable onChange) {
        Behavior<Object> answering = Behaviors.receiveMessage(message -> {
            if (message instanceof Survey survey) {
                var unused = own(survey.sizes()).thenAccept(survey.replyTo()::tell);
            } else if (message instanceof Store store) {
                store(store);
            } else if (message instanceof Changed) {
                onChange.run();
            } else if (message instanceof ClusterEvent.MemberUp) {
                // A new server says so too, since the others may have asked it before it could answer.
                announceChange();
                onChange.run();
            }
            return Behaviors.same();
        });
        ActorRef<Object> self = system.systemActorOf(
                Behaviors.supervise(answering).onFailure(SupervisorStrategy.restart()), ACTOR, Props.empty());
        cluster.subscriptions().tell(Subscribe.create(self.narrow(), ClusterEvent.MemberUp.class));
    }

    void announceChange() {
        others().forEach(server -> actor(server).tell(new Changed()));
    }

    String self() {
        return cluster.selfMember().address().toString();
    }

    /** What this server has of these images, and each other server that answers. */
    CompletableFuture<List<Holdings>> survey(Map<String, Long> sizes) {
        List<CompletableFuture<List<Holdings>>> answers =
                new ArrayList<>(List.of(own(sizes).thenApply(List::of)));
        others().forEach(server -> answers.add(
                ask(server, List.copyOf(sizes.entrySet())).thenApply(List::of).exceptionally(failure -> List.of())));
        return CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
                .thenApply(all -> answers.stream()
                        .flatMap(answer -> answer.join().stream())
                        .toList());
    }

    /** Has each of the servers store what flows into the given sink. One that fails or stalls is left behind. */
    <T> Sink<ByteString, Pair<T, Copies>> alsoTo(
            List<String> servers, String upload, @Nullable String expected, Sink<ByteString, T> own) {
        Flow<ByteString, ByteString, List<CompletableFuture<Outcome>>> copying =
                Flow.of(ByteString.class).mapMaterializedValue(none -> new ArrayList<>());
        for (String server : servers) {
            copying = copying.alsoToMat(copy(server, upload, expected), (outcomes, outcome) -> {
                outcomes.add(outcome);
                return outcomes;
            });
        }
        return copying.toMat(own, (outcomes, result) -> Pair.create(result, new Copies(outcomes)));
    }

    /** It never cancels the stream: a second branch goes on taking the bytes if the server does not. */
    private Sink<ByteString, CompletableFuture<Outcome>> copy(String server, String upload, @Nullable String expected) {
        Sink<ByteString, CompletableFuture<Outcome>> sending = Flow.of(ByteString.class)
                .backpressureTimeout(LONGEST_STALL)
                .watchTermination(Keep.right())
                .toMat(StreamRefs.<ByteString>sourceRef(), (sent, source) -> {
                    String reference = StreamRefResolver.get(system).toSerializationFormat(source);
                    CompletableFuture<Outcome> outcome = AskPattern.<Message, Outcome>ask(
                                    actor(server),
                                    replyTo -> new Store(upload, expected, reference, replyTo),
                                    LONGEST_COPY,
                                    system.scheduler())
                            .toCompletableFuture()
                            .exceptionally(failure -> new Outcome(null, "It did not answer."));
                    var unused = sent.exceptionally(failure -> {
                        // The server's own account, if it can give one, is the better.
                        var unusedTimeout = outcome.completeOnTimeout(
                                new Outcome(null, "The copy broke off."), 1, TimeUnit.SECONDS);
                        return Done.done();
                    });
                    return outcome;
                });
        return Sink.combineMat(sending, Sink.<ByteString>ignore(), Broadcast::create, Keep.left());
    }

    private void store(Store store) {
        SourceRef<ByteString> source = StreamRefResolver.get(system).resolveSourceRef(store.source());
        var unused = source.getSource()
                .addAttributes(StreamRefAttributes.bufferCapacity(CHUNKS_IN_FLIGHT))
                .idleTimeout(LONGEST_SILENCE)
                .runWith(files.sink(store.upload(), store.expected()), system)
                .handle((stored, failure) -> failure == null
                        ? new Outcome(stored.sha256(), null)
                        : new Outcome(
                                null,
                                requireNonNullElse(failure.getCause(), failure).getMessage()))
                .thenAccept(store.replyTo()::tell);
    }

    private CompletableFuture<Holdings> own(Map<String, Long> sizes) {
        return CompletableFuture.supplyAsync(
                () -> {
                    files.makeDirectory();
                    return new Holdings(self(), files.present(sizes), files.roomBytes());
                },
                system.dispatchers().lookup(DispatcherSelector.blocking()));
    }

    private CompletableFuture<Holdings> ask(String server, List<Map.Entry<String, Long>> sizes) {
        int count = Math.min(sizes.size(), CHECKSUMS_A_QUESTION);
        Map<String, Long> first =
                sizes.stream().limit(count).collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
        CompletableFuture<Holdings> answer = AskPattern.<Message, Holdings>ask(
                        actor(server), replyTo -> new Survey(first, replyTo), ANSWER_PATIENCE, system.scheduler())
                .toCompletableFuture();
        return count == sizes.size()
                ? answer
                : answer.thenCombine(ask(server, sizes.subList(count, sizes.size())), (some, rest) -> {
                    Set<String> both = new HashSet<>(some.checksums());
                    both.addAll(rest.checksums());
                    return new Holdings(server, both, rest.roomBytes());
                });
    }

    private List<String> others() {
        ClusterEvent.CurrentClusterState state = cluster.state();
        return StreamSupport.stream(state.getMembers().spliterator(), false)
                .filter(member -> !GOING.contains(member.status())
                        && !state.getUnreachable().contains(member))
                .map(member -> member.address().toString())
                .filter(server -> !server.equals(self()))
                .toList();
    }

    private ActorRef<Message> actor(String server) {
        return ActorRefResolver.get(system).resolveActorRef(server + "/system/" + ACTOR);
    }

    /** What the servers tell each other of their images. */
    public sealed interface PeerMessage extends Message {}
}

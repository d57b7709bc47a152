package dev.drover.server.api.http;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.drover.protocol.Refusal;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.apache.pekko.Done;
import org.apache.pekko.http.javadsl.model.AttributeKey;
import org.apache.pekko.http.javadsl.model.HttpEntities;
import org.apache.pekko.http.javadsl.model.HttpEntity;
import org.apache.pekko.http.javadsl.model.HttpHeader;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.ResponseEntity;
import org.apache.pekko.http.javadsl.model.StatusCodes;
import org.apache.pekko.stream.KillSwitch;
import org.apache.pekko.stream.StreamTcpException;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/** The port's open connections, and which of them must go. One lock guards them all, and nothing waits under it. */
final class Connections {
    /** Time for a request that is on its way to arrive, and for an answer to leave, before its connection makes way. */
    private static final Duration GRACE = Duration.ofSeconds(1);

    private static final long ROOM_CHECK_MILLIS = 50;
    private static final long DRAIN_MILLIS = 1000;
    private static final long LAST_WORD_MILLIS = 250;

    /** A longer body goes out in pieces, so that a slow reader can be told from one that has stopped. */
    private static final int PIECE = 64 << 10;

    /** For long answers, from when they are read until they have gone out. A user may have as much as is left. */
    private static final long MOST_ANSWER_BYTES = 192 << 20;

    /** The connection that a request came on. */
    static final AttributeKey<Connection> OF_REQUEST = AttributeKey.create("connection", Connection.class);

    private static final Refusal STOPPING =
            new Refusal(Refusal.Code.UNAVAILABLE, "This server is stopping.", "Try again shortly, or ask another.");

    private final int limit;
    private final Duration firstRequest;
    private final Duration nextRequest;
    private final Duration stalledReader;
    private final Duration silence;
    private final Set<Connection> open = new HashSet<>();

    /** Those with no request in flight, the longest idle first. */
    private final Set<Connection> idle = new LinkedHashSet<>();

    /** Those with one. The rest are agents' WebSockets. */
    private final Set<Connection> busy = new HashSet<>();

    private final Map<String, Integer> busyByUser = new HashMap<>();

    private final Map<String, Long> answerBytesByUser = new HashMap<>();
    private long answerBytes;
    private final CompletableFuture<Done> drained = new CompletableFuture<>();
    private volatile boolean draining;

    Connections(int limit, Duration firstRequest, Duration nextRequest, Duration stalledReader, Duration silence) {
        this.stalledReader = stalledReader;
        this.silence = silence;
        this.limit = limit;
        this.firstRequest = firstRequest;
        this.nextRequest = nextRequest;
    }

    /** Takes in a new connection, with the switch that cuts it off. */
    synchronized Connection add(KillSwitch socket) {
        Connection connection = new Connection(socket);
        open.add(connection);
        connection.rest(firstRequest);
        return connection;
    }

    /** Completes when another may be accepted. */
    synchronized CompletableFuture<Done> makeRoom() {
        if (open.size() > limit) {
            idle.stream().findFirst().filter(oldest -> oldest.idleFor(GRACE)).ifPresent(Connection::cutOff);
        }
        return open.size() <= limit
                ? completedFuture(Done.done())
                : new CompletableFuture<Done>()
                        .completeOnTimeout(Done.done(), ROOM_CHECK_MILLIS, MILLISECONDS)
                        .thenCompose(later -> makeRoom());
    }

    synchronized void closeOverdue() {
        open.stream()
                .filter(connection -> connection.traffic.isUnreadFor(stalledReader)
                        || connection.traffic.isSilentFor(silence)
                        || (idle.contains(connection) && connection.idleFor(connection.patience)))
                .toList()
                .forEach(Connection::cutOff);
    }

    /**
     * Closes each with its next answer. What is still unanswered after a second is told to ask again. An idle one is left until
     * then: a request may be on its way in, which Pekko would answer with a 500 if the responses had ended.
     */
    synchronized CompletionStage<Done> drain() {
        draining = true;
        open.stream()
                .filter(connection -> !idle.contains(connection) && !busy.contains(connection))
                .toList()
                .forEach(Connection::cutOff);
        if (open.isEmpty()) {
            drained.complete(Done.done());
        }
        return drainedWithin(DRAIN_MILLIS)
                .thenCompose(done -> {
                    all().forEach(connection -> connection.answer.complete(Responses.problem(STOPPING)));
                    return drainedWithin(LAST_WORD_MILLIS);
                })
                .whenComplete((done, failure) -> all().forEach(Connection::cutOff));
    }

    private CompletableFuture<Done> drainedWithin(long millis) {
        return drained.copy().completeOnTimeout(Done.done(), millis, MILLISECONDS);
    }

    private synchronized List<Connection> all() {
        return List.copyOf(open);
    }

    final class Connection {
        final Traffic traffic = new Traffic();

        private final KillSwitch socket;
        private volatile CompletableFuture<HttpResponse> answer = new CompletableFuture<>();

        /** A request can arrive before the end of the last response has been noticed. */
        private int requests;

        private @Nullable String user;

        private String answerFor = "";
        private long heldBytes;
        private long idleSince;
        private Duration patience = Duration.ZERO;

        private Connection(KillSwitch socket) {
            this.socket = socket;
        }

        /** A user who is named gets no more connections than are left for all the others. */
        CompletionStage<HttpResponse> answer(
                HttpRequest request,
                @Nullable String limited,
                Function<HttpRequest, CompletionStage<HttpResponse>> router) {
            // Waits and streams never make way, so a third of the port is kept from them: for agents, and a sixth of it
            // for brief requests too.
            String path = request.getUri().path();
            boolean lasting = path.endsWith("/wait")
                    || path.equals("/v1/events")
                    || request.getUri().rawQueryString().orElse("").contains("follow");
            boolean admitted = begin(limited) <= limit * (lasting ? 4L : 5L) / 6 || path.startsWith("/v1/agents/");
            answer = admitted
                    ? router.apply(request.addAttribute(OF_REQUEST, this)).toCompletableFuture()
                    : completedFuture(Responses.problem(Responses.overloaded()));
            return answer;
        }

        /** Refuses the request if its answer would take too much of the heap while nobody reads it. */
        void hold(String caller, long bytes) {
            synchronized (Connections.this) {
                if (bytes <= Math.max(PIECE, heldBytes) || !open.contains(this)) {
                    return;
                }
                letGo();
                if (answerBytes + answerBytesByUser.getOrDefault(caller, 0L) + bytes > MOST_ANSWER_BYTES) {
                    throw Responses.overloaded().exception();
                }
                answerFor = caller;
                heldBytes = bytes;
                answerBytes += bytes;
                answerBytesByUser.merge(caller, bytes, Long::sum);
            }
        }

        private void letGo() {
            answerBytes -= heldBytes;
            answerBytesByUser.computeIfPresent(answerFor, (same, held) -> held == heldBytes ? null : held - heldBytes);
            heldBytes = 0;
        }

        /** Gives a response that says when its body has gone out. */
        HttpResponse sending(HttpResponse answered) {
            if (answered.status().equals(StatusCodes.SWITCHING_PROTOCOLS)) {
                upgraded();
                return answered;
            }
            HttpResponse response = draining ? answered.addHeader(HttpHeader.parse("Connection", "close")) : answered;
            ResponseEntity body = response.entity();
            if (body instanceof HttpEntity.Strict whole && whole.getData().size() <= PIECE) {
                end();
                return response;
            }
            Source<ByteString, Object> pieces = body.getDataBytes()
                    .<ByteString>mapConcat(bytes -> () -> CollectionConverters.asJava(bytes.grouped(PIECE)))
                    .watchTermination((unused, sent) -> sent.whenComplete((done, failure) -> end()));
            return response.withEntity(
                    body.isChunked()
                            ? HttpEntities.createChunked(body.getContentType(), pieces)
                            : HttpEntities.create(
                                    body.getContentType(),
                                    body.getContentLengthOption().orElseThrow(),
                                    pieces));
        }

        /** Returns how many connections are now busy, with that user's counted twice. */
        private int begin(@Nullable String limited) {
            synchronized (Connections.this) {
                requests++;
                if (idle.remove(this)) {
                    busy.add(this);
                }
                chargeTo(busy.contains(this) ? limited : null);
                return busy.size() + busyByUser.getOrDefault(user, 0);
            }
        }

        private void chargeTo(@Nullable String next) {
            if (user != null) {
                busyByUser.computeIfPresent(user, (same, count) -> count == 1 ? null : count - 1);
            }
            if (next != null) {
                busyByUser.merge(next, 1, Integer::sum);
            }
            user = next;
        }

        private void end() {
            synchronized (Connections.this) {
                if (--requests == 0 && busy.remove(this)) {
                    letGo();
                    chargeTo(null);
                    rest(nextRequest);
                }
            }
        }

        private void upgraded() {
            synchronized (Connections.this) {
                busy.remove(this);
            }
        }

        private void rest(Duration atMost) {
            idleSince = System.nanoTime();
            patience = atMost;
            idle.add(this);
        }

        private boolean idleFor(Duration time) {
            return System.nanoTime() - idleSince >= time.toNanos();
        }

        /** A reset, since an orderly close waits for the peer to read. */
        private void cutOff() {
            socket.abort(new StreamTcpException("The server closed the connection"));
            closed();
        }

        void closed() {
            synchronized (Connections.this) {
                open.remove(this);
                letGo();
                idle.remove(this);
                chargeTo(null);
                busy.remove(this);
                if (draining && open.isEmpty()) {
                    drained.complete(Done.done());
                }
            }
        }
    }
}

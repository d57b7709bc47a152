package dev.drover.server.api.read;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.vm.ConsoleInput;
import dev.drover.server.agentlink.LinkMessage;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Responses;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.runtime.EntityRouter;
import java.time.Duration;
import java.util.Base64;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.pekko.NotUsed;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpEntities;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.apache.pekko.japi.Pair;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** Streams a workload's output from its host, one chunk at a time and only as fast as the client reads. */
public final class Logs {
    private static final Duration FOLLOW_WAIT = Duration.ofSeconds(10);

    /** Longer than the link's own patience, which knows better when to give up. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private static final long BEYOND_THE_END = 1L << 60;

    private final Changes changes;
    private final EntityRouter entities;

    /**
     * What a workload's state says of its output.
     *
     * @param placement where it is, once there can be any
     * @param ended there will be no more
     */
    public record Output(@Nullable Placement placement, boolean ended) {}

    /** @param left how many more bytes a reader who does not follow is due */
    private record Position(@Nullable Placement placement, long offset, long left, boolean done) {}

    public Logs(Changes changes, EntityRouter entities) {
        this.changes = changes;
        this.entities = entities;
    }

    /** The first chunk is fetched before the answer begins, so that a silent host is a status and not a broken stream. */
    public CompletableFuture<HttpResponse> stream(
            Call call,
            String kind,
            String id,
            Supplier<CompletableFuture<State>> read,
            Function<State, Output> output) {
        Reader reader = new Reader(
                call.flag(Parameter.FOLLOW, false),
                call.flag(Parameter.STDERR, false),
                wait -> changes.await(
                                kind,
                                id,
                                read,
                                state -> output.apply(state).placement() != null
                                        || output.apply(state).ended(),
                                wait)
                        .thenApply(output));
        Position start = new Position(null, offset(call), Long.MAX_VALUE, false);
        return reader.next(start, Duration.ZERO).thenApply(first -> {
            Source<ByteString, NotUsed> rest = Source.unfoldAsync(
                    first.first(),
                    at -> at.done()
                            ? completedFuture(Optional.empty())
                            : reader.next(at, reader.follow ? FOLLOW_WAIT : Duration.ZERO)
                                    .thenApply(next -> Optional.of(reader.follow ? unbroken(at, next) : next)));
            Source<ByteString, NotUsed> all =
                    Source.single(first.second()).concat(rest).filter(ByteString::nonEmpty);
            return HttpResponse.create()
                    .addHeader(RawHeader.create(
                            "Drover-Offset",
                            Long.toString(
                                    first.first().offset() - first.second().size())))
                    .withEntity(HttpEntities.createChunked(ContentTypes.TEXT_PLAIN_UTF8, all));
        });
    }

    /** A follower counts bytes to know where to go on, so a gap must begin a new answer, whose header says where that starts. */
    private static Pair<Position, ByteString> unbroken(Position at, Pair<Position, ByteString> next) {
        if (next.first().offset() - next.second().size() != at.offset()) {
            throw new Refusal(Refusal.Code.UNAVAILABLE, "A part of the log was dropped.", "Go on with offset.")
                    .exception();
        }
        return next;
    }

    private static long offset(Call call) {
        String text = requireNonNullElse(call.text(Parameter.OFFSET), "0");
        return text.matches("-\\d{1,18}") ? Long.parseLong(text) : Call.number("offset", text, 0, Long.MAX_VALUE);
    }

    /** Types on a guest's serial port. */
    public CompletableFuture<Void> type(Placement placement, ConsoleInput input) {
        return entities.<LinkMessage.Fetched>ask(
                        Address.link(placement.host()),
                        replyTo -> new LinkMessage.Type(placement.attempt(), input.base64(), replyTo),
                        PATIENCE)
                .thenAccept(fetched -> {
                    String failure = answered(fetched, placement.host()).failure();
                    if (failure != null) {
                        throw new Refusal(
                                        Refusal.Code.WRONG_STATE,
                                        "Host " + placement.host() + " cannot write to the console:",
                                        failure)
                                .exception();
                    }
                });
    }

    private final class Reader {
        private final boolean follow;
        private final boolean stderr;
        private final Function<Duration, CompletableFuture<Output>> awaitOutput;

        Reader(boolean follow, boolean stderr, Function<Duration, CompletableFuture<Output>> awaitOutput) {
            this.follow = follow;
            this.stderr = stderr;
            this.awaitOutput = awaitOutput;
        }

        CompletableFuture<Pair<Position, ByteString>> next(Position at, Duration wait) {
            if (at.placement() != null) {
                return fetch(at.placement(), at, wait);
            }
            return awaitOutput
                    .apply(wait)
                    .thenCompose(output -> output.placement() != null
                            ? fetch(output.placement(), at, wait)
                            : completedFuture(Pair.create(
                                    new Position(null, Math.max(0, at.offset()), at.left(), output.ended() || !follow),
                                    ByteString.emptyByteString())));
        }

        private CompletableFuture<Pair<Position, ByteString>> fetch(Placement placement, Position at, Duration wait) {
            if (at.offset() < 0) {
                return chunk(placement, BEYOND_THE_END, Duration.ZERO)
                        .thenCompose(none -> fetch(
                                placement,
                                new Position(placement, Math.max(0, none.sizeBytes() + at.offset()), at.left(), false),
                                wait));
            }
            return chunk(placement, at.offset(), wait).thenApply(chunk -> {
                byte[] bytes = Base64.getDecoder().decode(chunk.base64());
                long dropped = requireNonNullElse(chunk.droppedBytes(), 0L);
                ByteString notice = ByteString.fromString(
                        dropped == 0 ? "" : "\n[drover: " + Sizes.format(dropped) + " of output was dropped here]\n");
                long offset = at.offset() + dropped + bytes.length;
                long left = Math.min(at.left() - dropped - bytes.length, chunk.sizeBytes() - offset);
                boolean done =
                        follow ? chunk.complete() && offset >= chunk.sizeBytes() : left <= 0 || bytes.length == 0;
                return Pair.create(
                        new Position(placement, offset, left, done), notice.concat(ByteString.fromArrayUnsafe(bytes)));
            });
        }

        private CompletableFuture<ToServer.LogChunk> chunk(Placement placement, long offset, Duration wait) {
            return entities.<LinkMessage.Fetched>ask(
                            Address.link(placement.host()),
                            replyTo -> new LinkMessage.FetchLog(
                                    placement.attempt(), stderr, offset, wait.toMillis(), replyTo),
                            PATIENCE)
                    .thenApply(fetched -> {
                        ToServer.LogChunk chunk = answered(fetched, placement.host());
                        if (chunk.failure() != null) {
                            throw new Refusal(
                                            Refusal.Code.NOT_FOUND,
                                            "Host " + placement.host() + " cannot read the output:",
                                            chunk.failure())
                                    .exception();
                        }
                        return chunk;
                    });
        }
    }

    private static ToServer.LogChunk answered(LinkMessage.Fetched fetched, String host) {
        if (!(fetched.answer() instanceof ToServer.LogChunk chunk)) {
            throw new Refusal(
                            Refusal.Code.HOST_UNREACHABLE,
                            "The output is on host " + host + ", whose agent is not answering.",
                            "See drover host show " + host + ".")
                    .exception();
        }
        if (chunk.busy()) {
            throw Responses.overloaded().exception();
        }
        return chunk;
    }
}

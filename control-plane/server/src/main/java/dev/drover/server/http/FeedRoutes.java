package dev.drover.server.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.Happening;
import dev.drover.protocol.Json;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.pekko.NotUsed;
import org.apache.pekko.http.javadsl.model.HttpEntities;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.MediaTypes;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.apache.pekko.japi.Pair;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;

/** {@code /v1/events}. Each reader keeps its own place in the feed's table, so a slow one holds up nobody and misses nothing. */
final class FeedRoutes {
    private static final int BATCH = 500;
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(15);
    private static final ByteString COMMENT = ByteString.fromString(":\n\n");

    private final Lists lists;
    private final Catalog catalog;
    private final Changes changes;

    FeedRoutes(Lists lists, Catalog catalog, Changes changes) {
        this.lists = lists;
        this.catalog = catalog;
        this.changes = changes;
    }

    CompletableFuture<HttpResponse> stream(Call call) {
        boolean follow = call.flag(Parameter.FOLLOW, true);
        long asked = call.header("Last-Event-ID")
                .map(id -> Call.number("Last-Event-ID", id, 0, Long.MAX_VALUE))
                .orElseGet(() -> call.number(Parameter.AFTER, Long.MAX_VALUE, 0, Long.MAX_VALUE));
        return lists.fresh(Catalog::lastPosition).thenApply(present -> {
            // The first line names it, so that a reader who is cut off before any event can still resume.
            long start = Math.min(asked, present);
            Source<ByteString, NotUsed> events = Source.unfoldAsync(
                    start,
                    after -> !follow && after >= present
                            ? completedFuture(Optional.empty())
                            : next(after).thenApply(Optional::of));
            return HttpResponse.create()
                    .addHeader(RawHeader.create("Cache-Control", "no-store"))
                    .withEntity(HttpEntities.createChunked(
                            MediaTypes.TEXT_EVENT_STREAM.toContentType(),
                            Source.single(ByteString.fromString(": after " + start + "\n\n"))
                                    .concat(events)
                                    .filter(ByteString::nonEmpty)
                                    .keepAlive(KEEP_ALIVE, () -> COMMENT)));
        });
    }

    private CompletableFuture<Pair<Long, ByteString>> next(long after) {
        CompletableFuture<Void> change = changes.next(Duration.ofMinutes(1));
        return catalog.feed(after, BATCH)
                .thenCompose(news -> news.isEmpty()
                        ? change.thenApply(changed -> Pair.create(after, ByteString.emptyByteString()))
                        : completedFuture(Pair.create(news.get(news.size() - 1).position(), text(news))))
                .whenComplete((sent, failure) -> change.complete(null));
    }

    private static ByteString text(List<Happening.Numbered> news) {
        return ByteString.fromString(news.stream()
                .map(item -> "id: " + item.position() + "\ndata: " + Json.write(Lists.view(item)) + "\n\n")
                .collect(Collectors.joining()));
    }
}

package dev.drover.server.api.status;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.catalog.Catalog;
import dev.drover.protocol.Json;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.user.Role;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Privacy;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Changes;
import dev.drover.server.api.read.Lists;
import dev.drover.server.auth.Caller;
import dev.drover.server.entity.Address;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.pekko.NotUsed;
import org.apache.pekko.http.javadsl.model.HttpEntities;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.MediaTypes;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.apache.pekko.japi.Pair;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;

/** {@code /v1/events}. Each reader keeps its own place in the feed's table, so a slow one holds up nobody and misses nothing. */
public final class FeedRoutes implements Resource {
    private static final int BATCH = 500;
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(15);
    private static final ByteString COMMENT = ByteString.fromString(":\n\n");

    private final Lists lists;
    private final Catalog catalog;

    private final Changes changes;

    public FeedRoutes(Lists lists, Catalog catalog, Changes changes) {
        this.lists = lists;
        this.catalog = catalog;

        this.changes = changes;
    }

    @Override
    public List<Route> routes() {
        return List.of(Route.of("feed", "GET /v1/events", Access.VIEWER)
                .summary("The cluster's feed: each event's id is its position, and its data an Event")
                .query(Parameter.AFTER, Parameter.FOLLOW)
                .gives(200, Body.EVENTS)
                .to(this::stream));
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
                            : next(call.caller(), after).thenApply(Optional::of));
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

    private CompletableFuture<Pair<Long, ByteString>> next(Caller caller, long after) {
        CompletableFuture<Void> change = changes.next(Duration.ofMinutes(1));
        return catalog.feed(after, BATCH)
                .thenCompose(news -> news.isEmpty()
                        ? change.thenApply(changed -> Pair.create(after, ByteString.emptyByteString()))
                        : shown(caller, news.stream().map(Lists::view).toList())
                                .thenApply(events ->
                                        Pair.create(news.get(news.size() - 1).position(), text(events))))
                .whenComplete((sent, failure) -> change.complete(null));
    }

    private CompletableFuture<List<EventView>> shown(Caller caller, List<EventView> events) {
        List<String> actors =
                events.stream().flatMap(FeedRoutes::keepers).distinct().toList();
        if (caller.isAtLeast(Role.OPERATOR) || actors.isEmpty()) {
            return completedFuture(events);
        }
        return catalog.owned(actors, caller.name())
                .thenApply(own -> events.stream()
                        .map(event -> keepers(event).findAny().isEmpty()
                                        || keepers(event).anyMatch(own::contains)
                                ? event
                                : Privacy.hidden(event))
                        .toList());
    }

    /** The actors that may be the work whose reason this event gives. None if it has nothing to hide. */
    private static Stream<String> keepers(EventView event) {
        if (event.reason() == null) {
            return Stream.empty();
        }
        Stream<Address> actors = switch (event.kind()) {
            case "job" -> Stream.of(Address.of(Workload.job(event.id())), Address.array(event.id()));
            case "vm" -> Stream.of(Address.of(Workload.vm(event.id())));
            default -> Stream.empty();
        };
        return actors.map(Address::toString);
    }

    private static ByteString text(List<EventView> events) {
        return ByteString.fromString(events.stream()
                .map(event -> "id: " + event.position() + "\ndata: " + Json.write(event) + "\n\n")
                .collect(Collectors.joining()));
    }
}

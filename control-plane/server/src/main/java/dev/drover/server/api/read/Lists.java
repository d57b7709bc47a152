package dev.drover.server.api.read;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.CatalogKeeper;
import dev.drover.persistence.catalog.Entry;
import dev.drover.persistence.catalog.FeedEvent;
import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.Page;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import dev.drover.server.journal.StoredForms;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Reads the catalog for a request. What it gives holds every write that was acknowledged before the request. */
public final class Lists {
    public static final String SORT_KEY = "[A-Za-z0-9._-]+";

    private final Catalog catalog;
    private final CatalogKeeper keeper;

    public Lists(Catalog catalog, CatalogKeeper keeper) {
        this.catalog = catalog;
        this.keeper = keeper;
    }

    public <T> CompletableFuture<T> fresh(Function<Catalog, CompletableFuture<T>> read) {
        return keeper.fresh().thenCompose(fresh -> read.apply(catalog));
    }

    public CompletableFuture<Page<State>> page(Call call, Filter filter) {
        String after = call.after(SORT_KEY);
        int limit = call.limit();
        return fresh(catalog -> catalog.list(filter, after, limit).thenApply(slice -> {
                    call.holdAnswer(slice.entries().stream()
                            .mapToLong(entry -> entry.state().length())
                            .sum());
                    return slice;
                }))
                .thenApply(slice -> new Page<>(
                        states(slice.entries()),
                        slice.more() ? Call.cursor(slice.last().sortKey()) : null));
    }

    /** The filter, in the order that the request asks for. */
    public static Filter ordered(Call call, Filter filter) {
        String order = requireNonNullElse(call.text(Parameter.ORDER), "oldest");
        return switch (order) {
            case "oldest" -> filter;
            case "newest" -> filter.reversed();
            default ->
                throw Refusal.invalid("order cannot be '" + Checks.shortened(order) + "'.", "Give oldest or newest.")
                        .exception();
        };
    }

    /** For a list that is known to be short, such as the hosts or one host's VMs. */
    public CompletableFuture<List<State>> all(Filter filter) {
        return fresh(catalog -> gather("", filter, new ArrayList<>()));
    }

    /** The same, without waiting for the latest writes. */
    CompletableFuture<List<State>> allAsTheyStand(Filter filter) {
        return gather("", filter, new ArrayList<>());
    }

    CompletableFuture<List<String>> damagedHosts() {
        return catalog.damaged(Address.host("").toString())
                .thenApply(actors ->
                        actors.stream().map(actor -> Address.parse(actor).id()).toList());
    }

    private CompletableFuture<List<State>> gather(String after, Filter filter, List<State> found) {
        return catalog.list(filter, after, 1000).thenCompose(slice -> {
            found.addAll(states(slice.entries()));
            return slice.more() ? gather(slice.last().sortKey(), filter, found) : completedFuture(found);
        });
    }

    public CompletableFuture<Page<EventView>> history(Call call, Summary of) {
        return history(call, (after, limit) -> catalog.history(of.kind(), of.id(), after, limit));
    }

    public CompletableFuture<Page<EventView>> historyOfLockspace(Call call, String name) {
        return history(call, (after, limit) -> catalog.historyOfLockspace(name, after, limit));
    }

    /** For the object in the path, if it is one of many that an actor keeps: the events that begin with its noun, and name it. */
    public CompletableFuture<Page<EventView>> historyWithin(Call call, Summary keeper, String noun) {
        return history(
                call,
                (after, limit) ->
                        catalog.historyWithin(keeper.kind(), keeper.id(), noun, call.path("name"), after, limit));
    }

    private CompletableFuture<Page<EventView>> history(
            Call call, BiFunction<Long, Integer, CompletableFuture<List<FeedEvent.Numbered>>> read) {
        long after = call.afterNumber();
        int limit = call.limit();
        return fresh(fresh -> read.apply(after, limit + 1))
                .thenApply(events -> Pages.of(
                        events.stream().map(Lists::view).toList(), limit, event -> Long.toString(event.position())));
    }

    public static List<State> states(List<Entry> entries) {
        return entries.stream().map(StoredForms::state).toList();
    }

    public static EventView view(FeedEvent.Numbered numbered) {
        FeedEvent what = numbered.event();
        return new EventView(
                numbered.position(),
                what.kind(),
                what.id(),
                what.type(),
                what.at(),
                what.status(),
                what.host(),
                what.reason(),
                what.by());
    }
}

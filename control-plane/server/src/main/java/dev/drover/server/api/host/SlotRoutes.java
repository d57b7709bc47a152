package dev.drover.server.api.host;

import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.Entry;
import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.host.SlotView;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Privacy;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.Telemetry;
import dev.drover.server.auth.Caller;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.host.Host;
import dev.drover.server.host.HostTelemetry;
import dev.drover.server.host.Staleness;
import dev.drover.server.journal.StoredForms;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.slot.Slot;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code /v1/slots}. The hosts' ledgers say which slots there are to show, and their links what each is using. */
public final class SlotRoutes implements Resource {
    private static final int HOSTS_A_PAGE = 500;

    private final HostRoutes hosts;
    private final Lists lists;
    private final Catalog catalog;
    private final Telemetry telemetry;
    private final EntityRouter entities;

    private record Place(Host host, int number) {
        Address address() {
            return Address.slot(host.name(), number);
        }
    }

    public SlotRoutes(HostRoutes hosts, Lists lists, Catalog catalog, Telemetry telemetry, EntityRouter entities) {
        this.hosts = hosts;
        this.lists = lists;
        this.catalog = catalog;
        this.telemetry = telemetry;
        this.entities = entities;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("listSlots", "GET /v1/slots", Access.VIEWER)
                        .summary("List the claimed slots, and each host's lowest free one")
                        .query(Parameter.LIMIT, Parameter.CURSOR, Parameter.HOST)
                        .gives(200, Body.page(SlotView.class))
                        .to(this::list),
                Route.of("showSlot", "GET /v1/slots/{host}/{number}", Access.VIEWER)
                        .summary("Show a slot, with its processes and recent samples")
                        .gives(200, Body.json(SlotView.class))
                        .to(this::show),
                Route.of("slotEvents", "GET /v1/slots/{host}/{number}/events", Access.VIEWER)
                        .summary("A slot's history")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(EventView.class))
                        .to(this::events));
    }

    CompletableFuture<Page<SlotView>> list(Call call) {
        String after = call.after(Lists.SORT_KEY + "/\\d{1,9}");
        int limit = call.limit();
        Slot last = Slot.unused(after.isEmpty() ? "/0" : after);
        Filter filter = new Filter(HostRoutes.KIND, HostRoutes.LISTED, call.text(Parameter.HOST), null);
        return lists.fresh(
                        catalog -> catalog.of(List.of(Address.host(last.host()).toString()))
                                .thenCombine(
                                        catalog.list(filter, last.host(), HOSTS_A_PAGE),
                                        (resumed, later) -> places(resumed, later, last, limit)))
                .thenCompose(page -> views(call.caller(), page));
    }

    private static Page<Place> places(List<Entry> resumed, Catalog.Slice later, Slot last, int limit) {
        List<Place> places = Stream.concat(resumed.stream(), later.entries().stream())
                .map(entry -> (Host) StoredForms.state(entry))
                .flatMap(host ->
                        host.shownSlots().tailSet(host.name().equals(last.host()) ? last.number() + 1 : 0).stream()
                                .map(number -> new Place(host, number)))
                .limit(limit + 1L)
                .toList();
        return places.size() <= limit && later.more()
                ? new Page<>(places, Call.cursor(later.last().sortKey() + "/999999999"))
                : Pages.of(places, limit, place -> place.address().id());
    }

    private CompletableFuture<Page<SlotView>> views(Caller caller, Page<Place> page) {
        return catalog.of(page.items().stream()
                        .map(place -> place.address().toString())
                        .toList())
                .thenCombine(telemetry.of(page.items().stream().map(Place::host)), (entries, lastHeard) -> {
                    Map<String, State> slots =
                            entries.stream().collect(Collectors.toMap(Entry::actor, StoredForms::state));
                    return Pages.map(page, place -> {
                        Slot slot = (Slot) slots.getOrDefault(
                                place.address().toString(),
                                Slot.unused(place.address().id()));
                        return view(caller, place.host(), slot, lastHeard.apply(place.host()), null);
                    });
                });
    }

    CompletableFuture<SlotView> show(Call call) {
        return hosts.read(call)
                .thenCompose(host -> read(host, call)
                        .thenCompose(slot -> telemetry
                                .of(host.name(), slot.lastClaim())
                                .thenApply(heard -> view(
                                        call.caller(),
                                        host,
                                        slot,
                                        heard.lastHeard(),
                                        slot.slotClaim() == null ? List.of() : heard.samples()))));
    }

    CompletableFuture<Page<EventView>> events(Call call) {
        return hosts.read(call)
                .thenCompose(host -> read(host, call))
                .thenCompose(slot -> lists.history(call, slot.summary()));
    }

    private static SlotView view(
            Caller caller, Host host, Slot recorded, HostTelemetry lastHeard, @Nullable List<SlotView.Sample> samples) {
        Slot slot = !host.ledger().grants().containsKey(recorded.number())
                        && (recorded.slotClaim() != null
                                || host.ownership().policy().isDedicated())
                ? recorded.freed()
                : recorded;
        SlotView view = slot.view(
                host.remainderFor(slot.number()),
                slot.slotClaim() == null ? null : lastHeard.use(slot.lastClaim()),
                samples,
                host.observedAt(lastHeard),
                slot.slotClaim() != null && slot.slotClaim().grant().shape().kind() == Workload.Kind.VM
                        ? Staleness.ofVm(host)
                        : Staleness.of(host));
        return slot.slotClaim() == null
                        || caller.actsFor(slot.slotClaim().grant().shape().owner())
                ? view
                : Privacy.hidden(view);
    }

    private CompletableFuture<Slot> read(Host host, Call call) {
        int number = (int) Call.number("The slot's number", call.path("number"), 1, 999_999);
        Address address = Address.slot(host.name(), number);
        return entities.read(address).thenApply(Slot.class::cast).thenApply(slot -> {
            if (slot.equals(Slot.unused(address.id())) && !host.shownSlots().contains(number)) {
                throw Responses.notFound("slot", address.id(), "See drover slot list.");
            }
            return slot;
        });
    }
}

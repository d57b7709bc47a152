package dev.drover.server.http;

import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.Entry;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.HostState;
import dev.drover.protocol.api.HostView;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.SlotView;
import dev.drover.server.cluster.LinkMessage;
import dev.drover.server.cluster.Post;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.host.Host;
import dev.drover.server.host.Pulse;
import dev.drover.server.journal.StoredForms;
import dev.drover.server.slot.Slot;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@code /v1/hosts} and {@code /v1/slots}. What was heard lately comes from the links' memory, never from a host. */
final class HostRoutes {
    private static final String KIND = "host";
    private static final Duration LINK_PATIENCE = Duration.ofSeconds(1);
    private static final int HOSTS_A_SLOT_PAGE = 500;

    private final Lists lists;
    private final Catalog catalog;
    private final Post post;

    private record Place(Host host, int number) {
        Address address() {
            return Address.slot(host.name(), number);
        }
    }

    HostRoutes(Lists lists, Catalog catalog, Post post) {
        this.lists = lists;
        this.catalog = catalog;
        this.post = post;
    }

    CompletableFuture<Page<HostView>> list(Call call) {
        return lists.page(call, new Catalog.Filter(KIND, call.states(HostState.values()), null, null))
                .thenApply(page -> Lists.map(page, Host.class::cast))
                .thenCompose(page -> pulses(page.items())
                        .thenApply(pulses -> Lists.map(page, host -> host.view(pulses.apply(host)))));
    }

    CompletableFuture<HostView> show(Call call) {
        return host(call.path("host")).thenCompose(host -> pulse(host).thenApply(host::view));
    }

    CompletableFuture<Page<EventView>> events(Call call) {
        return host(call.path("host")).thenCompose(host -> lists.history(call, host.summary()));
    }

    /** The hosts' ledgers say which slots there are to show. */
    CompletableFuture<Page<SlotView>> listSlots(Call call) {
        String after = call.after(Lists.SORT_KEY + "/\\d{1,9}");
        int limit = call.limit();
        Slot last = Slot.unused(after.isEmpty() ? "/0" : after);
        Catalog.Filter filter = new Catalog.Filter(KIND, List.of(), call.text(Parameter.HOST), null);
        return lists.fresh(
                        catalog -> catalog.of(List.of(Address.host(last.host()).toString()))
                                .thenCombine(
                                        catalog.list(filter, last.host(), HOSTS_A_SLOT_PAGE),
                                        (resumed, later) -> places(resumed, later, last, limit)))
                .thenCompose(this::views);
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
                : Lists.page(places, limit, place -> place.address().id());
    }

    private CompletableFuture<Page<SlotView>> views(Page<Place> page) {
        List<Host> hosts = List.copyOf(page.items().stream()
                .map(Place::host)
                .collect(Collectors.toMap(Host::name, host -> host, (one, same) -> one))
                .values());
        return catalog.of(page.items().stream()
                        .map(place -> place.address().toString())
                        .toList())
                .thenCombine(pulses(hosts), (entries, pulses) -> {
                    Map<String, State> slots =
                            entries.stream().collect(Collectors.toMap(Entry::actor, StoredForms::state));
                    return Lists.map(page, place -> {
                        Slot slot = (Slot) slots.getOrDefault(
                                place.address().toString(),
                                Slot.unused(place.address().id()));
                        return view(place.host(), slot, pulses.apply(place.host()));
                    });
                });
    }

    CompletableFuture<SlotView> showSlot(Call call) {
        return host(call.path("host"))
                .thenCompose(
                        host -> slot(host, call).thenCombine(pulse(host), (slot, pulse) -> view(host, slot, pulse)));
    }

    CompletableFuture<Page<EventView>> slotEvents(Call call) {
        return host(call.path("host"))
                .thenCompose(host -> slot(host, call))
                .thenCompose(slot -> lists.history(call, slot.summary()));
    }

    private static SlotView view(Host host, Slot slot, Pulse pulse) {
        return slot.view(host.remainderFor(slot.number()), host.observedAt(pulse));
    }

    private CompletableFuture<Slot> slot(Host host, Call call) {
        int number = (int) Call.number("The slot's number", call.path("number"), 1, 999_999);
        Address address = Address.slot(host.name(), number);
        return post.read(address).thenApply(Slot.class::cast).thenApply(slot -> {
            if (slot.lastClaim() == 0 && !host.shownSlots().contains(number)) {
                throw Responses.notFound("slot", address.id(), "See drover slot list.");
            }
            return slot;
        });
    }

    private CompletableFuture<Host> host(String name) {
        return post.read(Address.host(Checks.label("The host's name", name))).thenApply(state -> {
            if (!(state instanceof Host host)) {
                throw Responses.notFound("host", name, "See drover host list.");
            }
            return host;
        });
    }

    private CompletableFuture<Pulse> pulse(Host host) {
        return post.<LinkMessage.PulseIs>ask(Address.link(host.name()), LinkMessage.TakePulse::new, LINK_PATIENCE)
                .handle((answer, failure) -> answer == null ? Pulse.UNKNOWN : answer.pulse());
    }

    private CompletableFuture<Function<Host, Pulse>> pulses(List<Host> hosts) {
        Map<String, Pulse> pulses = new ConcurrentHashMap<>();
        return CompletableFuture.allOf(hosts.stream()
                        .map(host -> pulse(host).thenAccept(pulse -> pulses.put(host.name(), pulse)))
                        .toArray(CompletableFuture<?>[]::new))
                .thenApply(all -> host -> pulses.getOrDefault(host.name(), Pulse.UNKNOWN));
    }
}

package dev.drover.server.api.reservation;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Workload;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.reservation.ReservationSpec;
import dev.drover.protocol.api.reservation.ReservationView;
import dev.drover.server.api.host.HostRoutes;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.Reservation;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.entity.Address;
import dev.drover.server.host.Host;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.scheduler.ReservationRequest;
import dev.drover.server.scheduler.SchedulingSettings;
import dev.drover.server.scheduler.actor.SchedulerMessage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@code /v1/reservations}. */
public final class ReservationRoutes implements Resource {
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final SiteRules rules;
    private final HostRoutes hosts;
    private final Lists lists;
    private final EntityRouter entities;

    public ReservationRoutes(SiteRules rules, HostRoutes hosts, Lists lists, EntityRouter entities) {
        this.rules = rules;
        this.hosts = hosts;
        this.lists = lists;
        this.entities = entities;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("addReservation", "POST /v1/reservations", Access.OPERATOR)
                        .summary("Keep hosts or CPUs for a time")
                        .takes(Body.json(ReservationSpec.class))
                        .gives(201, Body.json(ReservationView.class))
                        .to(this::add),
                Route.of("listReservations", "GET /v1/reservations", Access.VIEWER)
                        .summary("List the reservations that are in force or to come")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(ReservationView.class))
                        .to(this::list),
                Route.of("showReservation", "GET /v1/reservations/{name}", Access.VIEWER)
                        .summary("Show a reservation")
                        .gives(200, Body.json(ReservationView.class))
                        .to(call -> rules.read().thenCompose(all -> shown(call.path("name"), all))),
                Route.of("reservationEvents", "GET /v1/reservations/{name}/events", Access.VIEWER)
                        .summary("A reservation's history")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(EventView.class))
                        .to(call -> lists.historyWithin(call, SchedulingSettings.UNTOUCHED.summary(), "reservation")),
                Route.of("deleteReservation", "DELETE /v1/reservations/{name}", Access.OPERATOR)
                        .summary("Delete a reservation. Work that runs in it goes on")
                        .to(call -> rules.change(call.signed(new ReservationRequest.Remove(call.path("name"))))
                                .thenAccept(left -> {})));
    }

    private CompletableFuture<ReservationView> add(Call call) {
        ReservationSpec spec = call.body(ReservationSpec.class).checked();
        return rules.requireKnown(spec.users())
                .thenCompose(known -> hosts.known())
                .thenCompose(all -> {
                    Set<String> names = all.stream().map(Host::name).collect(Collectors.toSet());
                    requireNonNullElse(spec.hosts(), List.<String>of())
                            .forEach(host -> Checks.require(
                                    names.contains(host),
                                    "There is no host '" + Checks.shortened(host) + "'.",
                                    "See drover host list."));
                    Instant start = spec.startAsOf(Instant.now()).orElse(spec.start());
                    List<ReservationRequest.Candidate> candidates = spec.cpus() == null
                            ? List.of()
                            : all.stream()
                                    .map(Host::capacity)
                                    .filter(host -> host.availability() != HostCapacity.Availability.CLOSED
                                            && !host.setAside().contains(Workload.Kind.JOB))
                                    .map(host -> ReservationRequest.Candidate.of(host, start))
                                    .toList();
                    return rules.change(call.signed(new ReservationRequest.Make(spec, candidates)));
                })
                .thenCompose(all -> shown(spec.name(), all));
    }

    private CompletableFuture<ReservationView> shown(String name, SchedulingRules all) {
        return conflicts()
                .thenApply(work -> Stream.ofNullable(all.reservations().get(name))
                        .flatMap(reservation -> view(reservation, work))
                        .findFirst()
                        .orElseThrow(() -> Responses.notFound("reservation", name, "See drover reservation list.")));
    }

    private CompletableFuture<Page<ReservationView>> list(Call call) {
        String after = call.after(Lists.SORT_KEY);
        return rules.read()
                .thenCombine(
                        conflicts(),
                        (all, work) -> Pages.of(
                                call,
                                all.reservations().tailMap(after, false).values().stream()
                                        .flatMap(reservation -> view(reservation, work)),
                                ReservationView::name));
    }

    /** Empty for one that is over. */
    private static Stream<ReservationView> view(Reservation reservation, Map<String, List<Workload>> conflicts) {
        ReservationSpec spec = reservation.spec();
        Instant now = Instant.now();
        return spec.startAsOf(now).stream()
                .map(from -> new ReservationView(
                        spec.name(),
                        spec,
                        from.isAfter(now) ? "upcoming" : "active",
                        from,
                        spec.endOf(from),
                        spec.cpus() == null ? null : reservation.cpusByHost(),
                        conflicts.get(spec.name())));
    }

    private CompletableFuture<Map<String, List<Workload>>> conflicts() {
        return entities.<SchedulerMessage.ReservationsChecked>ask(
                        Address.SCHEDULER, SchedulerMessage.CheckReservations::new, PATIENCE)
                .handle((checked, failure) -> failure == null ? checked.conflicts() : Map.of());
    }
}

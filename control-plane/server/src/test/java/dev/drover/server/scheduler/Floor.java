package dev.drover.server.scheduler;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.account.AccountSpec;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.QueueSpec;
import dev.drover.protocol.api.request.RequestReader;
import dev.drover.protocol.api.reservation.ReservationSpec;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Evacuate;
import dev.drover.server.dispatch.HostAttributes;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.State;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/** Hosts that grant at once and work that runs for as long as it is told to, around the real planner, on a clock that is moved by hand. */
final class Floor {
    final Planner planner = new Planner();
    final Map<Workload, Long> startedAt = new HashMap<>();
    final List<Workload> preempted = new ArrayList<>();
    final List<Run> runs = new ArrayList<>();
    final Set<Workload> evacuated = new HashSet<>();
    long now;

    private final Map<String, HostCapacity> capacities = new TreeMap<>();
    private final Map<Workload, Demand> demands = new HashMap<>();
    private final Map<Workload, Long> lengths = new HashMap<>();
    private final PriorityQueue<Run> running = new PriorityQueue<>(Comparator.comparingLong(Run::end)
            .thenComparing(run -> run.ticket().workload().id())
            .thenComparing(Run::host));
    private State book = SchedulingSettings.UNTOUCHED;
    private long claims;
    private long poolsRevision;

    record Run(Ticket ticket, PlacementRequest shape, String host, long start, long end) {}

    Floor(int hosts, int cpus) {
        this(hosts, number -> new Resources(new Cpus(1000L * cpus), 1L << 40, 0));
    }

    Floor(int hosts, IntFunction<Resources> capacityOf) {
        Planning.begin(planner, 0);
        for (int i = 1; i <= hosts; i++) {
            Resources capacity = capacityOf.apply(i);
            change(new HostCapacity(
                    "h" + i,
                    0,
                    HostCapacity.Availability.OPEN,
                    0,
                    0,
                    List.of(),
                    new HostAttributes(
                            capacity,
                            "tcg",
                            VmSupport.PLAIN,
                            new TreeMap<>(Map.of("number", Integer.toString(i))),
                            List.of(),
                            null),
                    List.of(),
                    capacity));
        }
        capacities.values().forEach(each -> tell(new SchedulerCommand.CapacityChanged(each)));
    }

    Floor rule(Command command) {
        book = Given.after(book, command);
        tell(new SchedulerCommand.RulesChanged(((SchedulingSettings) book).rules()));
        return this;
    }

    Floor account(String json) {
        return rule(new AccountRequest.Add(Given.read(json, AccountSpec.class).checked()));
    }

    /** From that second on. */
    Floor reserve(String name, long from, long seconds, String fields) {
        ReservationSpec spec = Given.read(
                        "{'name':'" + name + "','start':'" + Instant.ofEpochSecond(from) + "','durationSeconds':"
                                + seconds + "," + fields + "}",
                        ReservationSpec.class)
                .checked();
        Decision made = book.decide(
                new ReservationRequest.Make(
                        spec,
                        capacities.values().stream()
                                .map(host -> ReservationRequest.Candidate.of(host, spec.start()))
                                .toList()),
                Instant.ofEpochMilli(now));
        if (made.refusal() != null) {
            throw made.refusal().exception();
        }
        book = made.applyTo(book);
        tell(new SchedulerCommand.RulesChanged(rules()));
        return this;
    }

    Floor pool(String name, long count) {
        tell(new SchedulerCommand.PoolsChanged(++poolsRevision, Map.of(name, count)));
        return this;
    }

    SchedulingRules rules() {
        return ((SchedulingSettings) book).rules();
    }

    String hostOf(Workload work) {
        return runs.stream()
                .filter(run -> run.ticket().workload().equals(work))
                .map(Run::host)
                .collect(Collectors.joining(","));
    }

    Workload vm(Payer payer, int cpus, long seconds) {
        return submit(
                Workload.vm(nextId()),
                new PlacementRequest(
                        Workload.Kind.VM,
                        new Resources(new Cpus(1000L * cpus), (long) cpus << 31, 0),
                        payer,
                        false,
                        null,
                        null,
                        null),
                0,
                seconds);
    }

    Floor queue(String json) {
        return rule(new SchedulingSettings.PutQueue(
                RequestReader.read(json.getBytes(UTF_8), QueueSpec.class).checked(), false));
    }

    Workload job(String owner, String fields, long seconds) {
        JobSpec spec = Given.jobSpec(fields.replace('\'', '"'));
        return submit(
                Workload.job(nextId()),
                PlacementRequest.ofJob(spec, new Payer(owner, spec.account())),
                requireNonNullElse(spec.priority(), 0),
                seconds);
    }

    Workload vm(int cpus) {
        return submit(
                Workload.vm(nextId()),
                Given.shape(Workload.Kind.VM, new Resources(new Cpus(1000L * cpus), 0, 0)),
                0,
                1_000_000_000);
    }

    private String nextId() {
        return Integer.toString(demands.size() + 1);
    }

    private Workload submit(Workload work, PlacementRequest shape, int priority, long seconds) {
        demands.put(work, new Demand(new Ticket(work, 1), shape, Instant.ofEpochMilli(now), priority));
        lengths.put(work, 1000 * seconds);
        tell(demands.get(work));
        return work;
    }

    String why(Workload work) {
        return planner.explain(work, demands.get(work).shape(), now).summary();
    }

    Long startOf(Workload work) {
        return startedAt.containsKey(work) ? Long.valueOf(startedAt.get(work) / 1000) : null;
    }

    /** Ends what is due within so many seconds, in order. */
    void pass(long seconds, Runnable afterEachEnd) {
        long until = now + 1000 * seconds;
        act(planner.expire(now));
        while (!running.isEmpty() && running.peek().end() <= until) {
            now = running.peek().end();
            end(running.remove());
            afterEachEnd.run();
        }
        now = until;
        act(planner.expire(now));
    }

    void pass(long seconds) {
        pass(seconds, () -> {});
    }

    private void end(Run run) {
        tell(new SchedulerCommand.CapacityChanged(change(
                capacities.get(run.host()).without(occupant -> occupant.ticket().equals(run.ticket())))));
    }

    private void tell(SchedulerCommand command) {
        act(Planning.hear(planner, command, now));
    }

    private void act(List<Mail> first) {
        Deque<Mail> post = new ArrayDeque<>(first);
        while (!post.isEmpty()) {
            Mail mail = post.remove();
            if (mail.command() instanceof LedgerCommand.Propose proposal) {
                grant(mail.to().id(), proposal.ticket(), proposal.shape())
                        .forEach(news -> post.addAll(Planning.hear(planner, news, now)));
            } else if (mail.command() instanceof Evacuate order) {
                evacuated.add(order.grant().ticket().workload());
            } else {
                vacate(((SlotCommand.Vacate) mail.command()).claim());
            }
        }
    }

    private List<SchedulerCommand> grant(String host, Ticket ticket, PlacementRequest proposed) {
        assertThat(capacities.get(host).takes(proposed))
                .as("%s fits on %s", ticket, host)
                .isTrue();
        PlacementRequest shape = capacities.get(host).withGpuTypes(proposed);
        Run run = new Run(ticket, shape, host, now, now + lengths.get(ticket.workload()));
        running.add(run);
        runs.add(run);
        startedAt.put(ticket.workload(), now);
        return List.of(
                new SchedulerCommand.Answer(
                        ticket,
                        true,
                        change(capacities
                                .get(host)
                                .with(List.of(new Occupant(ticket, shape, 1, ++claims, Instant.ofEpochMilli(now)))))),
                new SchedulerCommand.Withdraw(ticket));
    }

    /** The victim takes ten seconds to go. */
    private void vacate(long claim) {
        Run victim = runs.get((int) claim - 1);
        if (running.remove(victim)) {
            preempted.add(victim.ticket().workload());
            running.add(new Run(victim.ticket(), victim.shape(), victim.host(), victim.start(), now + 10_000));
        }
    }

    private HostCapacity change(HostCapacity capacity) {
        HostCapacity next = new HostCapacity(
                capacity.host(),
                capacity.revision() + 1,
                capacity.availability(),
                0,
                0,
                List.of(),
                capacity.attributes(),
                capacity.occupants(),
                capacity.free());
        capacities.put(capacity.host(), next);
        return next;
    }
}

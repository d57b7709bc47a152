package dev.drover.server.scheduler;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.QueueSpec;
import dev.drover.protocol.api.request.RequestReader;
import dev.drover.server.Given;
import dev.drover.server.dispatch.HostAttributes;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.State;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.TreeMap;

/** Hosts that grant at once and work that runs for as long as it is told to, around the real planner, on a clock that is moved by hand. */
final class Floor {
    final Planner planner = new Planner();
    final Map<Workload, Long> startedAt = new HashMap<>();
    final List<Workload> preempted = new ArrayList<>();
    final List<Run> runs = new ArrayList<>();
    long now;

    private final Map<String, HostCapacity> capacities = new TreeMap<>();
    private final Map<Workload, Demand> demands = new HashMap<>();
    private final Map<Workload, Long> lengths = new HashMap<>();
    private final PriorityQueue<Run> running = new PriorityQueue<>(Comparator.comparingLong(Run::end)
            .thenComparing(run -> run.ticket().workload().id())
            .thenComparing(Run::host));
    private State book = SchedulingSettings.UNTOUCHED;
    private long claims;

    record Run(Ticket ticket, PlacementRequest shape, String host, long start, long end) {}

    Floor(int hosts, int cpus) {
        Resources capacity = new Resources(new Cpus(1000L * cpus), 1L << 40, 0);
        Planning.begin(planner, 0);
        for (int i = 1; i <= hosts; i++) {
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
                            List.of()),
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

    Floor queue(String json) {
        return rule(new SchedulingSettings.PutQueue(
                RequestReader.read(json.getBytes(UTF_8), QueueSpec.class).checked(), false));
    }

    Workload job(String owner, String fields, long seconds) {
        JobSpec spec = Given.jobSpec(fields);
        return submit(
                Workload.job(nextId()),
                PlacementRequest.ofJob(spec, new Payer(owner)),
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
            } else {
                vacate(((SlotCommand.Vacate) mail.command()).claim());
            }
        }
    }

    private List<SchedulerCommand> grant(String host, Ticket ticket, PlacementRequest shape) {
        assertThat(capacities.get(host).takes(shape))
                .as("%s fits on %s", ticket, host)
                .isTrue();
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

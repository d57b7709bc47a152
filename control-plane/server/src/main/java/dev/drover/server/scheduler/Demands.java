package dev.drover.server.scheduler;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.Workload;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All the work that waits. Equal shapes are kept once. Their expressions can be long, so those have a budget: a user may
 * have as much as is left of it, and the rest of that user's work with expressions is over budget, and waits its turn unseen.
 */
final class Demands {
    static final int MOST_EXPRESSION_CHARACTERS = 32 << 20;
    private static final int WOKEN_AT_ONCE = 50;
    private static final int MOST_SHAPES_TESTED = 200;

    private final Map<Workload, Demand> byWorkload = new HashMap<>();
    private final Map<PlacementRequest, Shared> shapes = new HashMap<>();
    private final Map<String, Integer> byQueue = new TreeMap<>();
    private final Map<String, Integer> byOwner = new HashMap<>();
    private final Map<String, Integer> charactersByOwner = new HashMap<>();
    private final Map<Workload, OverBudget> overBudget = new HashMap<>();
    private final Map<String, Set<Workload>> overBudgetByOwner = new TreeMap<>();
    private int characters;

    private static final class Shared {
        final PlacementRequest shape;
        int uses;

        Shared(PlacementRequest shape) {
            this.shape = shape;
        }
    }

    private record OverBudget(Ticket ticket, String owner, String queue) {}

    @Nullable
    Demand of(Workload workload) {
        return byWorkload.get(workload);
    }

    /** Gives the demand as it is kept, unless it is over budget. Any earlier one of its workload has been removed. */
    Optional<Demand> add(Demand demand) {
        PlacementRequest shape = demand.shape();
        Workload workload = demand.ticket().workload();
        count(shape.owner(), shape.queue(), 1);
        int length = shapes.containsKey(shape) ? 0 : shape.wants().expressionCharacters();
        if (length > 0 && !hasRoomFor(shape.owner())) {
            overBudget.put(workload, new OverBudget(demand.ticket(), shape.owner(), shape.queue()));
            overBudgetByOwner
                    .computeIfAbsent(shape.owner(), first -> new LinkedHashSet<>())
                    .add(workload);
            return Optional.empty();
        }
        charge(shape.owner(), length);
        Shared shared = shapes.computeIfAbsent(shape, Shared::new);
        shared.uses++;
        Demand kept = new Demand(demand.ticket(), shared.shape, demand.since(), demand.priority());
        byWorkload.put(workload, kept);
        return Optional.of(kept);
    }

    /** Removes the workload's demand, unless that has a later ticket, and gives it if it was within the budget. */
    Optional<Demand> remove(Ticket ticket) {
        OverBudget left = overBudget.get(ticket.workload());
        if (left != null && left.ticket().number() <= ticket.number()) {
            overBudget.remove(ticket.workload());
            overBudgetByOwner.computeIfPresent(
                    left.owner(), (owner, all) -> all.remove(ticket.workload()) && all.isEmpty() ? null : all);
            count(left.owner(), left.queue(), -1);
        }
        Demand known = byWorkload.get(ticket.workload());
        if (known == null || known.ticket().number() > ticket.number()) {
            return Optional.empty();
        }
        byWorkload.remove(ticket.workload());
        PlacementRequest shape = known.shape();
        count(shape.owner(), shape.queue(), -1);
        if (--requireNonNull(shapes.get(shape)).uses == 0) {
            shapes.remove(shape);
            charge(shape.owner(), -shape.wants().expressionCharacters());
        }
        return Optional.of(known);
    }

    /** Whether it is known with this ticket or a later one. One that is over budget may come again with the same. */
    boolean has(Ticket ticket) {
        Demand known = byWorkload.get(ticket.workload());
        OverBudget left = overBudget.get(ticket.workload());
        return (known != null && known.ticket().number() >= ticket.number())
                || (left != null && left.ticket().number() > ticket.number());
    }

    boolean isOverBudget(Workload workload) {
        return overBudget.containsKey(workload);
    }

    /** Wakes the first over-budget work of each user who has room again, so that it repeats its demand. */
    List<Mail> wakeOverBudget() {
        return overBudgetByOwner.entrySet().stream()
                .filter(waiting -> hasRoomFor(waiting.getKey()))
                .flatMap(waiting -> takeTurns(waiting.getValue()).stream())
                .flatMap(workload -> Stream.of(Address.of(workload), new Ticket(workload, 0).holder()))
                .distinct()
                .map(address -> new Mail(address, new Command.Wake()))
                .toList();
    }

    /** The first go to the back, so that work whose withdrawal was lost, and which never answers, holds up no other. */
    private static List<Workload> takeTurns(Set<Workload> waiting) {
        List<Workload> first = waiting.stream().limit(WOKEN_AT_ONCE).toList();
        first.forEach(waiting::remove);
        waiting.addAll(first);
        return first;
    }

    private boolean hasRoomFor(String owner) {
        return characters + charactersByOwner.getOrDefault(owner, 0) < MOST_EXPRESSION_CHARACTERS;
    }

    private void charge(String owner, int length) {
        characters += length;
        charactersByOwner.merge(owner, length, Integer::sum);
    }

    private void count(String owner, String queue, int change) {
        byOwner.merge(owner, change, Integer::sum);
        byQueue.merge(queue, change, Integer::sum);
    }

    int size() {
        return byWorkload.size() + overBudget.size();
    }

    /** A few of those whose shapes pass the test. The demands are walked only if some shape does. */
    List<Workload> anyWith(Predicate<PlacementRequest> test, int most) {
        Set<PlacementRequest> found =
                shapes.keySet().stream().limit(MOST_SHAPES_TESTED).filter(test).collect(Collectors.toSet());
        return found.isEmpty()
                ? List.of()
                : byWorkload.values().stream()
                        .filter(demand -> found.contains(demand.shape()))
                        .map(demand -> demand.ticket().workload())
                        .limit(most)
                        .toList();
    }

    int sizeOf(String owner) {
        return byOwner.getOrDefault(owner, 0);
    }

    Map<String, Integer> byQueue() {
        return Map.copyOf(byQueue);
    }
}

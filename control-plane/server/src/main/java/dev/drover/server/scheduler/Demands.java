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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All the work that waits. Equal shapes are kept once. Their expressions can be long, so those have a budget: a user may
 * have as much as is left of it, and the rest of that user's work with expressions waits its turn outside.
 */
final class Demands {
    static final int MOST_EXPRESSION_CHARACTERS = 32 << 20;
    private static final int RECALLED_AT_ONCE = 50;

    private final Map<Workload, Demand> byWorkload = new HashMap<>();
    private final Map<PlacementRequest, Shared> shapes = new HashMap<>();
    private final Map<String, Integer> byQueue = new TreeMap<>();
    private final Map<String, Integer> byOwner = new HashMap<>();
    private final Map<String, Integer> charactersByOwner = new HashMap<>();
    private final Map<Workload, Outside> outside = new HashMap<>();
    private final Map<String, Set<Workload>> outsideByOwner = new TreeMap<>();
    private int characters;

    private static final class Shared {
        final PlacementRequest shape;
        int uses;

        Shared(PlacementRequest shape) {
            this.shape = shape;
        }
    }

    private record Outside(Ticket ticket, String owner, String queue) {}

    @Nullable
    Demand of(Workload workload) {
        return byWorkload.get(workload);
    }

    /** Gives the demand as it is kept, unless it must wait outside. Any earlier one of its workload has been removed. */
    Optional<Demand> add(Demand demand) {
        PlacementRequest shape = demand.shape();
        Workload workload = demand.ticket().workload();
        count(shape.owner(), shape.queue(), 1);
        int length = shapes.containsKey(shape) ? 0 : shape.wants().expressionCharacters();
        if (length > 0 && !hasRoomFor(shape.owner())) {
            outside.put(workload, new Outside(demand.ticket(), shape.owner(), shape.queue()));
            outsideByOwner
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

    /** Removes the workload's demand, unless that has a later ticket, and gives it if it was inside. */
    Optional<Demand> remove(Ticket ticket) {
        Outside left = outside.get(ticket.workload());
        if (left != null && left.ticket().number() <= ticket.number()) {
            outside.remove(ticket.workload());
            outsideByOwner.computeIfPresent(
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

    /** Whether it is known with this ticket or a later one. One that is outside may come again with the same. */
    boolean has(Ticket ticket) {
        Demand known = byWorkload.get(ticket.workload());
        Outside left = outside.get(ticket.workload());
        return (known != null && known.ticket().number() >= ticket.number())
                || (left != null && left.ticket().number() > ticket.number());
    }

    boolean isOutside(Workload workload) {
        return outside.containsKey(workload);
    }

    /** Wakes the first work outside of each user who has room again, so that it repeats its demand. */
    List<Mail> recall() {
        return outsideByOwner.entrySet().stream()
                .filter(waiting -> hasRoomFor(waiting.getKey()))
                .flatMap(waiting -> waiting.getValue().stream().limit(RECALLED_AT_ONCE))
                .flatMap(workload -> Stream.of(Address.of(workload), new Ticket(workload, 0).holder()))
                .distinct()
                .map(address -> new Mail(address, new Command.Wake()))
                .toList();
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
        return byWorkload.size() + outside.size();
    }

    int sizeOf(String owner) {
        return byOwner.getOrDefault(owner, 0);
    }

    Map<String, Integer> byQueue() {
        return Map.copyOf(byQueue);
    }
}

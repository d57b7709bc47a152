package dev.drover.server.scheduler;

import dev.drover.protocol.Workload;
import dev.drover.protocol.api.SchedulerView;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Room;
import dev.drover.server.dispatch.Rules;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.Shape;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Mail;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The scheduler's memory. It turns each thing that it is told into proposals at once, by the policy of {@link Pass}. All that it
 * knows may be stale, since the host and the workload each have the last word. Times are milliseconds of the epoch.
 */
public final class Planner {
    /** Requirements can come true in ways that nothing announces, so each look gives a few parked shapes another try. */
    private static final int UNPARKED_AT_EACH_LOOK = 20;

    public static final int MOST_WAITING = 500_000;

    /** With more, what is said of why a shape waits may be a second old, or reads would keep the scheduler from placing. */
    private static final int HOSTS_JUDGED_AFRESH = 100;

    private static final int MOST_VERDICTS_KEPT = 200;

    private final Map<Workload, Demand> wanted = new HashMap<>();
    private final Map<String, Integer> waitingByQueue = new TreeMap<>();
    private final Map<String, Integer> waitingByOwner = new HashMap<>();
    private final Map<Shape, List<Waiting.Verdict>> verdicts = new HashMap<>();
    private final Backlog backlog = new Backlog();
    private final Rooms rooms = new Rooms();
    private final Proposals proposals = new Proposals(rooms);
    final Reservations reservations = new Reservations();
    private SchedulerCommand.Switched position = Switch.UNTOUCHED.position();
    private Rules rules = Rules.UNTOUCHED;
    private boolean begun;

    /** Usage from before it began, which counts toward the fair share as far as it has not decayed. */
    public void remember(String user, double cpuSeconds, long atMillis, long nowMillis) {
        rooms.accounts.remember(
                user,
                cpuSeconds * Math.pow(0.5, Math.max(0, nowMillis - atMillis) / (double) rules.halfLifeMillis()),
                nowMillis);
    }

    /** Beyond this, usage has decayed to under a hundredth. */
    public long memoryDays() {
        return 7 * Duration.ofMillis(rules.halfLifeMillis()).plusDays(1).toDays();
    }

    /** Nothing is proposed until the caller has told it all that the catalog knew, and then calls this. */
    public List<Mail> begin(long nowMillis) {
        begun = true;
        return run(Pass::fill, nowMillis);
    }

    public List<Mail> hear(SchedulerCommand command, long nowMillis) {
        if (command instanceof Demand demand) {
            return want(demand, nowMillis) ? run(pass -> pass.welcome(demand.shape()), nowMillis) : List.of();
        } else if (command instanceof SchedulerCommand.Withdraw withdraw) {
            if (!withdrawn(withdraw.ticket(), nowMillis)) {
                return List.of();
            }
        } else if (command instanceof SchedulerCommand.RoomChanged changed) {
            update(changed.room(), nowMillis);
        } else if (command instanceof SchedulerCommand.Answer answer) {
            answered(answer, nowMillis);
        } else if (command instanceof SchedulerCommand.Refused refused) {
            refused(refused.grant(), refused.why(), nowMillis);
        } else if (command instanceof SchedulerCommand.Switched switched && switched.revision() > position.revision()) {
            position = switched;
        } else if (command instanceof SchedulerCommand.Ruled ruled
                && ruled.rules().revision() > rules.revision()) {
            rules = ruled.rules();
            rooms.follow(rules);
            backlog.doubtParked();
        }
        return run(Pass::fill, nowMillis);
    }

    /** Each second: gives up on the proposals that have come to nothing, and reviews the reservations. */
    public List<Mail> expire(long nowMillis) {
        verdicts.clear();
        proposals.expired(nowMillis).forEach(proposal -> abandon(proposal, nowMillis));
        rooms.refusals.age(nowMillis, shape -> !backlog.of(shape).isEmpty());
        backlog.unpark(UNPARKED_AT_EACH_LOOK);
        return run(pass -> pass.review().fill(), nowMillis);
    }

    /** Asks the sleeping hosts that the waiting work needs to wake. */
    public List<Mail> rouse(long nowMillis) {
        return isPlacing() && !rooms.sleepers().isEmpty()
                ? Wakings.wanted(
                        Stream.concat(
                                reservations.all().stream().map(reservation -> List.of(reservation.demand())),
                                pass(nowMillis).line().first(Wakings.MOST_SHAPES).stream()
                                        .map(head -> backlog.of(head.shape()))),
                        rooms)
                : List.of();
    }

    /** They may all have gone to a server that is no more, so they expire at the next look. */
    public void doubtProposals() {
        proposals.expireAll();
    }

    /** It still takes all that it is told. This is for the API, which then takes no more jobs from whoever has as many waiting as there is room left. */
    public boolean isFullFor(String owner) {
        return wanted.size() + waitingByOwner.getOrDefault(owner, 0) >= MOST_WAITING;
    }

    public SchedulerView view() {
        int vms = waitingByQueue.getOrDefault("", 0);
        return new SchedulerView(position.paused(), wanted.size() - vms, vms);
    }

    public Census census(long nowMillis) {
        return new Census(Map.copyOf(waitingByQueue), rooms.accounts.runningByQueue(), rooms.accounts.views(nowMillis));
    }

    public boolean couldEverTake(Shape shape) {
        return !begun || rooms.couldEverTake(shape);
    }

    /** The workload may be one that the scheduler has not heard of, such as an array's later member. */
    public Waiting explain(Workload workload, Shape shape, long nowMillis) {
        Demand demand = wanted.getOrDefault(
                workload, new Demand(new Ticket(workload, 0), shape, Instant.ofEpochMilli(nowMillis), 0));
        Function<Shape, List<Waiting.Verdict>> judge =
                same -> Waiting.verdicts(demand, rooms, reservations, rules, nowMillis);
        boolean costly = rooms.all().size() > HOSTS_JUDGED_AFRESH
                && (verdicts.size() < MOST_VERDICTS_KEPT || verdicts.containsKey(shape));
        return new Waiting(
                demand,
                position.paused(),
                rooms,
                reservations,
                costly ? verdicts.computeIfAbsent(shape, judge) : judge.apply(shape));
    }

    public Forecast forecast(Workload workload, long nowMillis) {
        Forecast forecast = Forecast.of(wanted.get(workload), pass(nowMillis).line(), rooms, reservations, nowMillis);
        // Nobody knows when it will be resumed.
        return isPlacing() ? forecast : new Forecast(forecast.placeInLine(), null);
    }

    private boolean want(Demand demand, long nowMillis) {
        Demand known = wanted.get(demand.ticket().workload());
        if (known != null && known.ticket().number() >= demand.ticket().number()) {
            return false;
        }
        withdrawn(demand.ticket(), nowMillis);
        wanted.put(demand.ticket().workload(), demand);
        waitingByQueue.merge(demand.shape().queue(), 1, Integer::sum);
        waitingByOwner.merge(demand.shape().owner(), 1, Integer::sum);
        if (proposals.of(demand.ticket()).isEmpty()) {
            backlog.add(demand);
        }
        return true;
    }

    /** Returns whether that may let other work in. A proposal that is not yet answered stays, because the host may still grant it. */
    private boolean withdrawn(Ticket ticket, long nowMillis) {
        boolean eases = proposals.of(ticket).stream()
                        .flatMap(proposal -> proposal.hosts().stream()
                                .filter(host -> rooms.refusals.taken(
                                        host, proposal.demand().shape())))
                        .count()
                > 0;
        Demand known = wanted.get(ticket.workload());
        if (known == null || known.ticket().number() > ticket.number()) {
            return eases;
        }
        wanted.remove(ticket.workload());
        waitingByQueue.merge(known.shape().queue(), -1, Integer::sum);
        waitingByOwner.merge(known.shape().owner(), -1, Integer::sum);
        backlog.remove(known);
        proposals
                .of(known.ticket())
                .filter(proposal -> proposal.unanswered().isEmpty())
                .ifPresent(proposal -> proposals.drop(proposal, nowMillis));
        eases |= reservations.of(known.ticket()).isPresent();
        reservations.remove(known.ticket());
        return eases;
    }

    private void update(Room room, long nowMillis) {
        if (rooms.update(room, nowMillis)) {
            backlog.doubtParked();
        }
    }

    private void answered(SchedulerCommand.Answer answer, long nowMillis) {
        update(answer.room(), nowMillis);
        proposals
                .answered(answer.ticket(), answer.room().host(), nowMillis)
                .filter(proposal -> !answer.granted()
                        || (!isWanted(proposal.demand())
                                && proposal.unanswered().isEmpty()))
                .ifPresent(proposal -> abandon(proposal, nowMillis));
    }

    private void refused(Grant grant, String why, long nowMillis) {
        rooms.refused(grant.host(), grant.shape(), why, nowMillis);
        proposals
                .of(grant.ticket())
                .filter(proposal -> proposal.hosts().contains(grant.host()))
                .ifPresent(proposal -> abandon(proposal, nowMillis));
    }

    private void abandon(Proposals.Proposal proposal, long nowMillis) {
        proposals.drop(proposal, nowMillis);
        if (isWanted(proposal.demand())) {
            backlog.add(proposal.demand());
        }
    }

    private boolean isWanted(Demand demand) {
        return demand.equals(wanted.get(demand.ticket().workload()));
    }

    private boolean isPlacing() {
        return begun && !position.paused();
    }

    private List<Mail> run(UnaryOperator<Pass> steps, long nowMillis) {
        return isPlacing() ? steps.apply(pass(nowMillis)).mail() : List.of();
    }

    private Pass pass(long nowMillis) {
        return new Pass(backlog, rooms, proposals, reservations, rules, nowMillis);
    }
}

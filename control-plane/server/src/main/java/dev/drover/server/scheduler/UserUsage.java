package dev.drover.server.scheduler;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.job.QueueSpec;
import dev.drover.protocol.api.scheduler.QuotaSpec;
import dev.drover.protocol.api.scheduler.QuotaView;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.Ticket;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What each user has now and has had lately, jobs and VMs together: all that quotas and the fair share go by. */
final class UserUsage {
    /** What a user has now counts as if for this long, so that users take turns within one instant too. */
    private static final double FORESIGHT_SECONDS = 60;

    private final Map<String, Account> users = new HashMap<>();
    private final Map<UserQueue, Running> userQueues = new HashMap<>();
    private SchedulingRules rules = SchedulingRules.UNTOUCHED;

    private static final class Account {
        Resources allocated = Resources.NONE;
        Resources ofVms = Resources.NONE;
        int vms;
        double cpuSeconds;
        long atMillis;
    }

    /** A job is counted once, however many hosts it has. */
    private static final class Running {
        final Map<Ticket, Integer> hostsByJob = new HashMap<>();
        long cpuMillis;
    }

    /** What a user has, as the limits count it. */
    private record Use(Resources allocated, int vms, int jobsInQueue, long cpuMillisInQueue) {
        Use plus(PlacementRequest shape, boolean inQueue) {
            Resources all = shape.total();
            return new Use(
                    allocated.plus(all),
                    vms + (shape.kind() == Workload.Kind.VM ? 1 : 0),
                    jobsInQueue + (inQueue ? 1 : 0),
                    cpuMillisInQueue + (inQueue ? all.cpus().millis() : 0));
        }
    }

    void follow(SchedulingRules next) {
        rules = next;
    }

    void add(Occupant occupant, long nowMillis) {
        change(occupant, 1, nowMillis);
    }

    void remove(Occupant occupant, long nowMillis) {
        change(occupant, -1, nowMillis);
    }

    private void change(Occupant occupant, int sign, long nowMillis) {
        PlacementRequest shape = occupant.shape();
        Account account = settled(shape.owner(), nowMillis);
        account.allocated = sign > 0 ? account.allocated.plus(shape.needs()) : account.allocated.minus(shape.needs());
        if (occupant.isVm()) {
            account.vms += sign;
            account.ofVms = sign > 0 ? account.ofVms.plus(shape.needs()) : account.ofVms.minus(shape.needs());
        }
        Running running = userQueues.computeIfAbsent(UserQueue.of(shape), userQueue -> new Running());
        running.cpuMillis += sign * shape.needs().cpus().millis();
        running.hostsByJob.merge(occupant.ticket(), sign, (had, more) -> had + more == 0 ? null : had + more);
        if (running.hostsByJob.isEmpty()) {
            userQueues.remove(UserQueue.of(shape));
        }
    }

    /** For usage from before this scheduler began, already decayed. */
    void remember(String user, double cpuSeconds, long nowMillis) {
        settled(user, nowMillis).cpuSeconds += cpuSeconds;
    }

    /** For work that was already running when this scheduler first heard of its host. */
    void rememberSinceStart(Occupant occupant, long nowMillis) {
        long age = Math.max(0, nowMillis - occupant.since().toEpochMilli());
        remember(
                occupant.shape().owner(),
                occupant.shape().needs().cpus().millis() / 1000.0 * meanLifeSeconds() * lostIn(age),
                nowMillis);
    }

    private double meanLifeSeconds() {
        return rules.halfLifeMillis() / 1000.0 / Math.log(2);
    }

    private double lostIn(long millis) {
        return -Math.expm1(-millis / 1000.0 / meanLifeSeconds());
    }

    private Account settled(String user, long nowMillis) {
        Account account = users.computeIfAbsent(user, first -> new Account());
        if (nowMillis > account.atMillis) {
            account.cpuSeconds +=
                    (cpus(account) * meanLifeSeconds() - account.cpuSeconds) * lostIn(nowMillis - account.atMillis);
        }
        account.atMillis = nowMillis;
        return account;
    }

    private static double cpus(Account account) {
        return account.allocated.cpus().millis() / 1000.0;
    }

    /** The lowest goes first. */
    double standing(String user, long nowMillis) {
        Account account = settled(user, nowMillis);
        return (account.cpuSeconds + cpus(account) * FORESIGHT_SECONDS)
                / requireNonNullElse(rules.quota(user).share(), 1);
    }

    /** For people: the first cap or quota that this work would pass. It is not counted twice for hosts that it already has. */
    Optional<String> limitInTheWayOf(Ticket ticket, PlacementRequest shape, List<PlacementRequest> coming) {
        Account account = users.getOrDefault(shape.owner(), new Account());
        Running running = userQueues.getOrDefault(UserQueue.of(shape), new Running());
        Use use = new Use(account.allocated, account.vms, running.hostsByJob.size(), running.cpuMillis);
        for (PlacementRequest other : coming) {
            use = other.owner().equals(shape.owner())
                    ? use.plus(other, other.queue().equals(shape.queue()))
                    : use;
        }
        int had = running.hostsByJob.getOrDefault(ticket, 0);
        return limit(
                shape,
                had,
                use,
                had == 0
                        ? shape.total()
                        : shape.tasks() == null
                                ? shape.needs().times(Math.max(0, shape.nodes() - had))
                                : Resources.NONE);
    }

    /** Whether it keeps within them if it gets just these further shares. */
    boolean allows(Ticket ticket, PlacementRequest shape, Collection<PlacementRequest> shares) {
        Account account = users.getOrDefault(shape.owner(), new Account());
        Running running = userQueues.getOrDefault(UserQueue.of(shape), new Running());
        return limit(
                        shape,
                        running.hostsByJob.getOrDefault(ticket, 0),
                        new Use(account.allocated, account.vms, running.hostsByJob.size(), running.cpuMillis),
                        shares.stream().map(PlacementRequest::needs).reduce(Resources.NONE, Resources::plus))
                .isEmpty();
    }

    /** Whether a cap or a quota holds this job back that it would keep within once its owner's other jobs had ended. */
    boolean waitsForOwnJobs(Ticket ticket, PlacementRequest shape) {
        return shape.kind() == Workload.Kind.JOB
                && limitInTheWayOf(ticket, shape, List.of()).isPresent()
                && limit(
                                shape,
                                0,
                                new Use(users.getOrDefault(shape.owner(), new Account()).ofVms, 0, 0, 0),
                                shape.total())
                        .isEmpty();
    }

    private Optional<String> limit(PlacementRequest shape, int had, Use use, Resources more) {
        if (shape.isMoving()) {
            return Optional.empty();
        }
        QueueSpec queue = rules.queue(shape.queue());
        QuotaSpec quota = rules.quota(shape.owner());
        long cpus = more.cpus().millis();
        String limit = null;
        if (queue.maxRunningPerUser() != null && had == 0 && use.jobsInQueue() >= queue.maxRunningPerUser()) {
            limit = queue.maxRunningPerUser() + " jobs running in the queue " + queue.name();
        } else if (queue.maxCpusPerUser() != null
                && use.cpuMillisInQueue() + cpus > queue.maxCpusPerUser().millis()) {
            limit = queue.maxCpusPerUser() + " CPUs in the queue " + queue.name();
        } else if (quota.cpus() != null
                && use.allocated().cpus().millis() + cpus > quota.cpus().millis()) {
            limit = quota.cpus() + " CPUs";
        } else if (quota.memoryBytes() != null
                && use.allocated().memoryBytes() + more.memoryBytes() > quota.memoryBytes()) {
            limit = Sizes.format(quota.memoryBytes()) + " of memory";
        } else if (quota.memoryBytes() != null && shape.needs().memoryBytes() == 0) {
            limit = Sizes.format(quota.memoryBytes())
                    + " of memory, and it names none; give it some with drover job alter --memory";
        } else if (quota.vms() != null
                && shape.kind() == Workload.Kind.VM
                && use.vms() + (had == 0 ? 1 : 0) > quota.vms()) {
            limit = quota.vms() + " VMs running";
        }
        return Optional.ofNullable(limit).map(most -> shape.owner() + " may have at most " + most);
    }

    boolean isHolding(Ticket ticket, PlacementRequest shape) {
        Running running = userQueues.get(UserQueue.of(shape));
        return running != null && running.hostsByJob.containsKey(ticket);
    }

    boolean hasRunning(Predicate<String> queue) {
        return userQueues.keySet().stream().map(UserQueue::queue).anyMatch(queue);
    }

    Map<String, Integer> runningByQueue() {
        Map<String, Integer> counts = new TreeMap<>();
        userQueues.forEach(
                (userQueue, running) -> counts.merge(userQueue.queue(), running.hostsByJob.size(), Integer::sum));
        return counts;
    }

    /** Everyone who has a quota, or has had work. */
    List<QuotaView> views(long nowMillis) {
        return Stream.concat(rules.quotas().keySet().stream(), users.keySet().stream())
                .distinct()
                .sorted()
                .toList()
                .stream()
                .map(user -> {
                    Account account = settled(user, nowMillis);
                    return new QuotaView(
                            user, rules.quota(user), account.allocated, account.vms, account.cpuSeconds / 3600);
                })
                .toList();
    }
}

package dev.drover.server.scheduler;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.QueueSpec;
import dev.drover.protocol.api.QuotaSpec;
import dev.drover.protocol.api.QuotaView;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.Rules;
import dev.drover.server.dispatch.Shape;
import dev.drover.server.dispatch.Ticket;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What each user has now and has had lately, jobs and VMs together: all that quotas and the fair share go by. */
final class Accounts {
    /** What a user has now counts as if for this long, so that users take turns within one instant too. */
    private static final double FORESIGHT_SECONDS = 60;

    private final Map<String, Account> users = new HashMap<>();
    private final Map<Lane, Running> lanes = new HashMap<>();
    private Rules rules = Rules.UNTOUCHED;

    private static final class Account {
        Resources allocated = Resources.NONE;
        int vms;
        double cpuSeconds;
        long atMillis;
    }

    /** A job is counted once, however many hosts it has. */
    private static final class Running {
        final Map<Ticket, Integer> hostsByJob = new HashMap<>();
        long cpuMillis;
    }

    void follow(Rules next) {
        rules = next;
    }

    void add(Occupant occupant, long nowMillis) {
        change(occupant, 1, nowMillis);
    }

    void remove(Occupant occupant, long nowMillis) {
        change(occupant, -1, nowMillis);
    }

    private void change(Occupant occupant, int sign, long nowMillis) {
        Shape shape = occupant.shape();
        Account account = settled(shape.owner(), nowMillis);
        account.allocated = sign > 0 ? account.allocated.plus(shape.needs()) : account.allocated.minus(shape.needs());
        account.vms += occupant.isVm() ? sign : 0;
        Running running = lanes.computeIfAbsent(Lane.of(shape), lane -> new Running());
        running.cpuMillis += sign * shape.needs().cpus().millis();
        running.hostsByJob.merge(occupant.ticket(), sign, (had, more) -> had + more == 0 ? null : had + more);
        if (running.hostsByJob.isEmpty()) {
            lanes.remove(Lane.of(shape));
        }
    }

    /** For usage from before this scheduler began, already decayed. */
    void remember(String user, double cpuSeconds, long nowMillis) {
        settled(user, nowMillis).cpuSeconds += cpuSeconds;
    }

    private Account settled(String user, long nowMillis) {
        Account account = users.computeIfAbsent(user, first -> new Account());
        if (nowMillis > account.atMillis) {
            double meanLifeSeconds = rules.halfLifeMillis() / 1000.0 / Math.log(2);
            double lost = -Math.expm1((account.atMillis - nowMillis) / 1000.0 / meanLifeSeconds);
            account.cpuSeconds += (cpus(account) * meanLifeSeconds - account.cpuSeconds) * lost;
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
    Optional<String> limitInTheWayOf(Ticket ticket, Shape shape) {
        if (shape.wants().isMoving()) {
            return Optional.empty();
        }
        QueueSpec queue = rules.queue(shape.queue());
        QuotaSpec quota = rules.quota(shape.owner());
        Account account = users.getOrDefault(shape.owner(), new Account());
        Running running = lanes.getOrDefault(Lane.of(shape), new Running());
        int had = running.hostsByJob.getOrDefault(ticket, 0);
        long more = Math.max(0, shape.nodes() - had);
        long cpus = more * shape.needs().cpus().millis();
        String limit = null;
        if (queue.maxRunningPerUser() != null && had == 0 && running.hostsByJob.size() >= queue.maxRunningPerUser()) {
            limit = queue.maxRunningPerUser() + " jobs running in the queue " + queue.name();
        } else if (queue.maxCpusPerUser() != null
                && running.cpuMillis + cpus > queue.maxCpusPerUser().millis()) {
            limit = queue.maxCpusPerUser() + " CPUs in the queue " + queue.name();
        } else if (quota.cpus() != null
                && account.allocated.cpus().millis() + cpus > quota.cpus().millis()) {
            limit = quota.cpus() + " CPUs";
        } else if (quota.memoryBytes() != null
                && account.allocated.memoryBytes() + more * shape.needs().memoryBytes() > quota.memoryBytes()) {
            limit = Sizes.format(quota.memoryBytes()) + " of memory";
        } else if (quota.vms() != null && shape.kind() == Workload.Kind.VM && account.vms + more > quota.vms()) {
            limit = quota.vms() + " VMs running";
        }
        return Optional.ofNullable(limit).map(most -> shape.owner() + " may have at most " + most);
    }

    boolean isSeated(Ticket ticket, Shape shape) {
        Running running = lanes.get(Lane.of(shape));
        return running != null && running.hostsByJob.containsKey(ticket);
    }

    boolean hasRunning(Predicate<String> queue) {
        return lanes.keySet().stream().map(Lane::queue).anyMatch(queue);
    }

    Map<String, Integer> runningByQueue() {
        Map<String, Integer> counts = new TreeMap<>();
        lanes.forEach((lane, running) -> counts.merge(lane.queue(), running.hostsByJob.size(), Integer::sum));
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

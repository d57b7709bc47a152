package dev.drover.server.quota;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.catalog.Catalog;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.scheduler.QuotaSpec;
import dev.drover.protocol.api.user.Role;
import dev.drover.server.auth.Tokens;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.entity.Address;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.scheduler.SchedulingSettings;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** What each user may keep in the cluster, whether or not it runs. The scheduler sees to what runs. */
public final class Budgets {
    private static final long DISK_BYTES = 4L << 40;
    private static final long IMAGE_BYTES = 256L << 30;
    private static final int UNFINISHED = 100_000;

    /** For all of a user's unfinished work, each of which may have a large script. */
    private static final long SPEC_BYTES_EACH = 20 << 10;

    private static final long LEAST_SPEC_BYTES = 64 << 20;

    /** A count is good for so many more, unless the limit is nearer. That bounds what other servers' creates add unseen. */
    private static final int MOST_UNCOUNTED = 1000;

    private final EntityRouter entities;
    private final Tokens tokens;
    private final ServerDisk disk;
    private final Function<String, CompletableFuture<Catalog.Amount>> count;
    private final Map<String, Catalog.Amount> allowed = new ConcurrentHashMap<>();

    /** The function counts a user's unfinished work, with all that has been acknowledged. */
    public Budgets(
            EntityRouter entities,
            Tokens tokens,
            ServerDisk disk,
            Function<String, CompletableFuture<Catalog.Amount>> count) {
        this.entities = entities;
        this.tokens = tokens;
        this.disk = disk;
        this.count = count;
    }

    public CompletableFuture<Budget> of(String user) {
        return entities.read(Address.RULES).thenApply(settings -> of(user, ((SchedulingSettings) settings).rules()));
    }

    /** An operator has only the limits that were set. */
    public Budget of(String user, SchedulingRules rules) {
        boolean operator = tokens.roleOf(user)
                .filter(role -> role.compareTo(Role.OPERATOR) >= 0)
                .isPresent();
        QuotaSpec usual = new QuotaSpec(
                null, null, null, null, DISK_BYTES, Math.min(IMAGE_BYTES, disk.quarter()), null, UNFINISHED, null);
        return new Budget(
                user,
                operator,
                rules.quota(user).or(operator ? QuotaSpec.NONE : usual),
                !operator && rules.quota(user).diskBytes() == null);
    }

    /** Refuses one more job or VM, with a spec of this size, if that is too much. */
    public CompletableFuture<Void> requireRoomForWork(Budget budget, long bytes) {
        disk.requireRoomForWork();
        Integer most = budget.quota().unfinished();
        if (most == null || take(budget.user(), most, bytes)) {
            return completedFuture(null);
        }
        long mostBytes = Math.max(LEAST_SPEC_BYTES, most * SPEC_BYTES_EACH);
        return count.apply(budget.user()).thenAccept(has -> {
            if (has.items() >= most || has.bytes() + bytes > mostBytes) {
                throw budget.exceeded(
                        most + " unfinished jobs and VMs, with " + Sizes.format(mostBytes) + " of specs",
                        "Cancel some, or submit many as one array",
                        "--unfinished");
            }
            allowed.put(
                    budget.user() + " " + most,
                    new Catalog.Amount(
                            Math.min(MOST_UNCOUNTED, most - has.items() - 1),
                            Math.min(LEAST_SPEC_BYTES, mostBytes - has.bytes() - bytes)));
        });
    }

    private boolean take(String user, int most, long bytes) {
        return allowed.computeIfPresent(
                        user + " " + most,
                        (same, left) -> left.items() < 1 || left.bytes() < bytes
                                ? null
                                : new Catalog.Amount(left.items() - 1, left.bytes() - bytes))
                != null;
    }
}

package dev.drover.server.scheduler;

import java.util.function.Supplier;

/**
 * A cap, a quota or a pool, as it bears on one workload.
 *
 * @param key the same for all work that draws on it
 * @param shared other users draw on it too
 * @param lasting the part of what is used that VMs have, which will not come free by itself
 */
record Limit(String key, boolean shared, long most, long used, long lasting, long asked, Supplier<String> words) {
    boolean isInTheWay() {
        return used + asked > most;
    }

    /** A limit of 0 is how an operator closes something for a while. */
    boolean isTooSmall() {
        return most > 0 && asked > most;
    }

    /** Whether the workload would keep within it once the jobs that draw on it had ended. */
    boolean passes() {
        return lasting + asked <= most;
    }
}

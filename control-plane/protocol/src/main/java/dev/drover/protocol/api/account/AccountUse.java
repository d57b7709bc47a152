package dev.drover.protocol.api.account;

import dev.drover.protocol.Resources;
import java.util.Map;

/**
 * What an account has, with all below it. Hours are weighed as its budget is.
 *
 * @param recentHours decayed by the scheduler's half-life. Among siblings, the one with the least for its share goes first
 * @param spentHours in its budget's period, or ever
 * @param recentHoursByUser of the work that is charged to this very account
 */
public record AccountUse(
        Resources allocated,
        int jobs,
        int vms,
        double recentHours,
        double spentHours,
        Map<String, Double> recentHoursByUser) {}

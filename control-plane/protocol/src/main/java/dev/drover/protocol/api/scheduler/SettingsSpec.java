package dev.drover.protocol.api.scheduler;

import dev.drover.protocol.api.Checks;
import java.time.Duration;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's settings. In a change, what is left out stays.
 *
 * @param backfill when false, nothing passes the first job that is blocked
 * @param halfLifeSeconds after which usage counts half toward the fair share
 * @param keepHistorySeconds for how long finished work, events and output are kept; 0 is for ever
 * @param memoryWeight how many CPUs a GiB of memory counts as, in the fair share and in budgets. By default it is 0.25 once there
 *     are accounts, and 0 until then
 * @param gpuWeight the same for a GPU. By default it is 8 once there are accounts
 */
public record SettingsSpec(
        @Nullable Boolean backfill,
        @Nullable Long halfLifeSeconds,
        @Nullable Long keepHistorySeconds,
        @Nullable Double memoryWeight,
        @Nullable Double gpuWeight) {
    public static final SettingsSpec DEFAULT =
            new SettingsSpec(true, Duration.ofDays(7).toSeconds(), 0L, null, null);

    public SettingsSpec checked() {
        Checks.range(
                "halfLifeSeconds", halfLifeSeconds, 60, Duration.ofDays(365).toSeconds());
        Checks.range(
                "keepHistorySeconds",
                keepHistorySeconds,
                0,
                Duration.ofDays(36_500).toSeconds());
        Checks.require(
                Stream.of(memoryWeight, gpuWeight).allMatch(weight -> weight == null || (weight >= 0 && weight <= 1e6)),
                "memoryWeight or gpuWeight is out of range.",
                "Give a number from 0 to 1000000.");
        return this;
    }

    public SettingsSpec or(SettingsSpec old) {
        return new SettingsSpec(
                backfill == null ? old.backfill : backfill,
                halfLifeSeconds == null ? old.halfLifeSeconds : halfLifeSeconds,
                keepHistorySeconds == null ? old.keepHistorySeconds : keepHistorySeconds,
                memoryWeight == null ? old.memoryWeight : memoryWeight,
                gpuWeight == null ? old.gpuWeight : gpuWeight);
    }
}

package dev.drover.protocol.api.scheduler;

import dev.drover.protocol.api.Checks;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's settings. In a change, what is left out stays.
 *
 * @param backfill when false, nothing passes the first job that is blocked
 * @param halfLifeSeconds after which usage counts half toward the fair share
 * @param keepHistorySeconds for how long finished work, events and output are kept; 0 is for ever
 */
public record SettingsSpec(
        @Nullable Boolean backfill,
        @Nullable Long halfLifeSeconds,
        @Nullable Long keepHistorySeconds) {
    public static final SettingsSpec DEFAULT =
            new SettingsSpec(true, Duration.ofDays(7).toSeconds(), 0L);

    public SettingsSpec checked() {
        Checks.range(
                "halfLifeSeconds", halfLifeSeconds, 60, Duration.ofDays(365).toSeconds());
        Checks.range(
                "keepHistorySeconds",
                keepHistorySeconds,
                0,
                Duration.ofDays(36_500).toSeconds());
        return this;
    }

    public SettingsSpec or(SettingsSpec old) {
        return new SettingsSpec(
                backfill == null ? old.backfill : backfill,
                halfLifeSeconds == null ? old.halfLifeSeconds : halfLifeSeconds,
                keepHistorySeconds == null ? old.keepHistorySeconds : keepHistorySeconds);
    }
}

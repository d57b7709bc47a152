package dev.drover.persistence.notice;

import dev.drover.persistence.Database;
import dev.drover.persistence.Rows;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * How a channel is doing.
 *
 * @param retrying of those that wait, how many have been tried
 * @param error why the last try that is to be repeated failed
 * @param lastDrop why a notice was last dropped, if that was within a day
 */
public record ChannelStatus(
        String channel,
        long waiting,
        long retrying,
        double oldestSeconds,
        @Nullable Instant downSince,
        @Nullable String error,
        long sent,
        long dropped,
        @Nullable String lastDrop) {

    /** Of each that is set up. */
    public static CompletableFuture<List<ChannelStatus>> read(Database database) {
        return database.query(handle -> handle.select("""
                SELECT channel, waiting, retrying, coalesce(extract(epoch FROM now() - oldest), 0), down_since, error, sent, dropped,
                    CASE WHEN dropped_at > now() - interval '1 day' THEN dropped_why END
                FROM notice_channel, LATERAL (
                    SELECT count(*) AS waiting, count(*) FILTER (WHERE tries > 0) AS retrying, min(made_at) AS oldest
                    FROM notice WHERE channel = notice_channel.channel) backlog
                ORDER BY channel""")
                .map((row, context) -> new ChannelStatus(
                        row.getString(1),
                        row.getLong(2),
                        row.getLong(3),
                        Math.max(0, row.getDouble(4)),
                        Rows.timeOrNull(row, 5),
                        row.getString(6),
                        row.getLong(7),
                        row.getLong(8),
                        row.getString(9)))
                .list());
    }
}

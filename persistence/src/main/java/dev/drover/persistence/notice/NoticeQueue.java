package dev.drover.persistence.notice;

import dev.drover.persistence.Rows;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/**
 * The notices that wait for one channel, within a transaction. One server at a time sends, one notice at a time, and the lanes take turns.
 */
public record NoticeQueue(Handle handle, String channel) {
    public static final int MOST_IN_A_LANE = 5000;
    public static final int MOST = 100_000;
    public static final Duration LONGEST_WAIT = Duration.ofDays(1);

    /** How long a server may take over one notice before another takes the channel from it. */
    public static final Duration LEASE = Duration.ofMinutes(2);

    /** The lane that has room however full the others are. No user has this name. */
    public static final String HOSTS = "(hosts)";

    private static final String BUSY_UNTIL = """
            SELECT CASE WHEN holder IS NULL OR holder IN (SELECT id FROM server WHERE id <> ?) THEN ready_at ELSE now() END, now()
            FROM notice_channel WHERE channel = ? FOR UPDATE""";

    private static final String FIRST = """
            SELECT id, lane, recipient, body, greatest(due, paid_until - ? * interval '1 millisecond', now()) AS ready_at
            FROM notice_lane turn, LATERAL (
                SELECT id, recipient, body, due FROM notice WHERE channel = turn.channel AND lane = turn.lane ORDER BY due, id LIMIT 1) head
            WHERE channel = ? ORDER BY ready_at, paid_until LIMIT 1""";

    /** PostgreSQL's text cannot hold a NUL, which an owner's name from an agent may have. */
    public record Item(String lane, String recipient, String body) {
        public Item {
            lane = lane.replace('\0', ' ');
            recipient = recipient.replace('\0', ' ');
        }
    }

    public record Taken(long id, Item item) {}

    /** Each lane may send a burst at once, and after that one notice in each interval. */
    public record Rate(int burst, Duration interval) {}

    /** The notice to send now, or else how long it is until there may be one. */
    public record Turn(@Nullable Taken taken, Duration pause) {}

    /** Drops those for which there is no room. */
    public void add(List<Item> items) {
        Map<String, Integer> waiting = new HashMap<>(
                handle.select("SELECT lane, count(*) FROM notice WHERE channel = ? GROUP BY lane", channel)
                        .map((row, context) -> Map.entry(row.getString(1), row.getInt(2)))
                        .collectToMap(Map.Entry::getKey, Map.Entry::getValue));
        int room = MOST - waiting.values().stream().mapToInt(Integer::intValue).sum();
        List<Item> kept = new ArrayList<>();
        String why = "";
        for (Item item : items) {
            if (kept.size() >= room && !item.lane().equals(HOSTS)) {
                why = MOST + " were waiting already";
            } else if (waiting.merge(item.lane(), 1, Integer::sum) > MOST_IN_A_LANE) {
                why = MOST_IN_A_LANE + " of " + item.lane() + " were waiting already";
            } else {
                kept.add(item);
            }
        }
        Object lanes = kept.stream().map(Item::lane).toArray(String[]::new);
        handle.execute(
                "INSERT INTO notice_lane (channel, lane) SELECT ?, unnest(?::text[]) ON CONFLICT DO NOTHING",
                channel,
                lanes);
        handle.execute(
                "INSERT INTO notice (channel, lane, recipient, body) SELECT ?, * FROM unnest(?::text[], ?::text[], ?::text[])",
                channel,
                lanes,
                kept.stream().map(Item::recipient).toArray(String[]::new),
                kept.stream().map(Item::body).toArray(String[]::new));
        countDropped(items.size() - kept.size(), why);
    }

    /** For a server that starts, perhaps with settings that have been put right: nothing waits out its pause. */
    public void open() {
        register();
        handle.execute("UPDATE notice_channel SET ready_at = now() WHERE channel = ? AND holder IS NULL", channel);
        handle.execute("UPDATE notice SET due = now() WHERE channel = ? AND due > now()", channel);
    }

    /** For a channel that is no longer set up. Its notices stay until they are pruned, in case that was a mistake. */
    public void close() {
        handle.execute("DELETE FROM notice_channel WHERE channel = ?", channel);
    }

    /** If it gives a notice, the channel is this server's until it says what became of that, or leaves the roster. */
    public Turn take(long server, Rate rate) {
        // A server that was started without this channel may have closed it.
        register();
        Map.Entry<Instant, Instant> times = handle.select(BUSY_UNTIL, server, channel)
                .map((row, context) -> Map.entry(Rows.time(row, 1), Rows.time(row, 2)))
                .one();
        Instant now = times.getValue();
        if (times.getKey().isAfter(now)) {
            return new Turn(null, Duration.between(now, times.getKey()));
        }
        countDropped(
                handle.execute(
                        "DELETE FROM notice WHERE channel = ? AND made_at < now() - ? * interval '1 second'",
                        channel,
                        LONGEST_WAIT.toSeconds()),
                "it could not be sent within a day");
        Turn turn = handle.select(FIRST, rate.interval().toMillis() * (rate.burst() - 1), channel)
                .map((row, context) -> Rows.time(row, 5).isAfter(now)
                        ? new Turn(null, Duration.between(now, Rows.time(row, 5)))
                        : new Turn(
                                new Taken(
                                        row.getLong(1), new Item(row.getString(2), row.getString(3), row.getString(4))),
                                Duration.ZERO))
                .findOne()
                .orElse(new Turn(null, LONGEST_WAIT));
        if (turn.taken() != null) {
            handle.execute(
                    "UPDATE notice_lane SET paid_until = greatest(paid_until, now()) + ? * interval '1 millisecond' WHERE channel = ? AND lane = ?",
                    rate.interval().toMillis(),
                    channel,
                    turn.taken().item().lane());
            handle.execute(
                    "UPDATE notice_channel SET holder = ?, ready_at = now() + ? * interval '1 second' WHERE channel = ?",
                    server,
                    LEASE.toSeconds(),
                    channel);
        }
        return turn;
    }

    /** Says what became of the notice that this server took. The pauses double from a second. */
    public void settle(long server, Taken taken, Delivery delivery) {
        boolean down = delivery.result() == Delivery.Result.CHANNEL_DOWN;
        boolean again = down || delivery.result() == Delivery.Result.DEFERRED;
        handle.execute(
                """
                UPDATE notice_channel SET holder = NULL,
                    ready_at = now() + CASE WHEN ? THEN least(1 << least(failures, 10), 60) ELSE 0 END * interval '1 second',
                    failures = CASE WHEN ? THEN failures + 1 ELSE 0 END,
                    down_since = CASE WHEN ? THEN coalesce(down_since, now()) END,
                    error = coalesce(?, error), sent = sent + ?
                WHERE channel = ? AND holder = ?""",
                down,
                down,
                down,
                again ? delivery.why() : null,
                delivery.result() == Delivery.Result.SENT ? 1 : 0,
                channel,
                server);
        handle.execute(
                again
                        ? "UPDATE notice SET due = now() + least(1 << least(tries, 10), 900) * interval '1 second', tries = tries + 1 WHERE id = ?"
                        : "DELETE FROM notice WHERE id = ?",
                taken.id());
        countDropped(delivery.result() == Delivery.Result.REFUSED ? 1 : 0, delivery.why());
    }

    private void register() {
        handle.execute("INSERT INTO notice_channel (channel) VALUES (?) ON CONFLICT DO NOTHING", channel);
    }

    private void countDropped(int count, String why) {
        if (count > 0) {
            handle.execute(
                    "UPDATE notice_channel SET dropped = dropped + ?, dropped_at = now(), dropped_why = ? WHERE channel = ?",
                    count,
                    why,
                    channel);
        }
    }
}

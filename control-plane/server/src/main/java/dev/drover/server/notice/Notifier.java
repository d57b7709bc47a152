package dev.drover.server.notice;

import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.Database;
import dev.drover.persistence.catalog.Follower;
import dev.drover.persistence.notice.NoticeQueue;
import dev.drover.persistence.notice.StopwatchTable;
import dev.drover.protocol.Json;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.job.Job;
import dev.drover.server.journal.StoredForms;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores the notices that follow from the catalog's changes and from the passing of time, and runs a sender for each channel. */
public final class Notifier implements Follower<State>, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Notifier.class);

    /** After a start, agents get this long to report the jobs that ended while the server was away. */
    private static final Duration TIME_TO_REPORT = Duration.ofSeconds(15);

    private final Database database;
    private final Map<Channel, Worker> senders = new LinkedHashMap<>();
    private final Worker limits = new Worker("notice-limits", this::tellOfLimits);
    private volatile Instant limitsFrom = Instant.MAX;

    /** The channels that a server's flags set up. */
    public static final class Channels {
        private final List<Channel> all;

        Channels(List<Channel> all) {
            this.all = all;
        }
    }

    private record News(State about, Notice notice) {
        /** What operators are told does not wait behind, or count against, what users have asked for. */
        String lane() {
            return notice.owner() == null
                    ? NoticeQueue.HOSTS
                    : NoticeRules.isForOperators(about, notice.event())
                            ? "(failed VMs of " + notice.owner() + ")"
                            : notice.owner();
        }
    }

    /** The server is its id in the roster. */
    public Notifier(Database database, long server, Channels channels) {
        this.database = database;
        channels.all.forEach(channel -> senders.put(
                channel, new Worker("notice-" + channel.name(), new NoticeSender(database, server, channel))));
    }

    /** Call it once the server is on the roster. */
    public void start() {
        for (String name : List.of(Mailer.NAME, Webhook.NAME)) {
            database.transact(handle -> {
                NoticeQueue queue = new NoticeQueue(handle, name);
                if (senders.keySet().stream().anyMatch(channel -> channel.name().equals(name))) {
                    queue.open();
                } else {
                    queue.close();
                }
                return name;
            });
        }
        if (!senders.isEmpty()) {
            senders.values().forEach(Worker::start);
            limitsFrom = Instant.now().plus(TIME_TO_REPORT);
            limits.start();
        }
    }

    @Override
    public boolean minds(Change<State> change) {
        return !senders.isEmpty()
                && (!NoticeRules.events(change.before(), change.after()).isEmpty()
                        || Stopwatch.isAffected(change.before(), change.after()));
    }

    @Override
    public void follow(Handle handle, List<Change<State>> changes) {
        List<News> news = new ArrayList<>();
        for (Change<State> change : changes) {
            for (String event : NoticeRules.events(change.before(), change.after())) {
                news.add(new News(change.after(), Notice.of(event, change.after(), change.at(), change.reason())));
            }
            if (Stopwatch.isAffected(change.before(), change.after())) {
                keepTime(new StopwatchTable(handle), change);
                handle.afterCommit(limits::wake);
            }
        }
        store(handle, news);
    }

    private static void keepTime(StopwatchTable table, Change<State> change) {
        if (!Stopwatch.times(change.after())) {
            table.remove(change.actor());
            return;
        }
        Job job = (Job) change.after();
        String stored = Stopwatch.times(change.before()) ? table.get(change.actor()) : null;
        Stopwatch watch = (stored == null
                        ? Stopwatch.startedAt(requireNonNullElse(job.startedAt(), change.at()))
                        : Json.read(stored, Stopwatch.class))
                .following(job, change.at());
        table.put(change.actor(), Json.write(watch), watch.due(job));
    }

    /** Returns how long it is until the next job nears its limit. */
    private Duration tellOfLimits() throws InterruptedException, ExecutionException {
        Instant now = Instant.now();
        if (now.isBefore(limitsFrom)) {
            return Duration.between(now, limitsFrom);
        }
        return database.change(handle -> {
                    StopwatchTable table = new StopwatchTable(handle);
                    Duration left = table.nextDue()
                            .map(due -> Duration.between(now, due))
                            .orElse(NoticeQueue.LONGEST_WAIT);
                    if (left.compareTo(Duration.ZERO) > 0) {
                        return left;
                    }
                    List<News> news = new ArrayList<>();
                    table.due(now).forEach(due -> tellOfLimit(table, due, now).ifPresent(news::add));
                    store(handle, news);
                    return Duration.ZERO;
                })
                .get();
    }

    private static Optional<News> tellOfLimit(StopwatchTable table, StopwatchTable.Due due, Instant now) {
        Job job = timed(due);
        if (job == null) {
            table.remove(due.actor());
            return Optional.empty();
        }
        Stopwatch watch = Json.read(due.stopwatch(), Stopwatch.class);
        Stopwatch told = watch.toldAt(job, now);
        table.put(due.actor(), Json.write(told), told.due(job));
        return watch.event(job, now).map(event -> new News(job, Notice.of(event, job, now, null)));
    }

    /** A job may have been set aside as damaged, or have ended while no channel was set up. */
    private static @Nullable Job timed(StopwatchTable.Due due) {
        try {
            State state = due.job() == null ? null : StoredForms.state(Address.parse(due.actor()), due.job());
            return state != null && Stopwatch.times(state) ? (Job) state : null;
        } catch (RuntimeException e) {
            LOG.warn(
                    "Cannot read {}, so its owner will not be told that it nears its limit: {}",
                    due.actor(),
                    e.toString());
            return null;
        }
    }

    private void store(Handle handle, List<News> news) {
        senders.forEach((channel, sender) -> {
            List<NoticeQueue.Item> items = news.stream()
                    .flatMap(one -> channel.recipients(one.about(), one.notice().event()).stream()
                            .map(recipient -> new NoticeQueue.Item(one.lane(), recipient, Json.write(one.notice()))))
                    .toList();
            if (!items.isEmpty()) {
                new NoticeQueue(handle, channel.name()).add(items);
                handle.afterCommit(sender::wake);
            }
        });
    }

    @Override
    public void close() {
        limits.close();
        senders.values().forEach(Worker::close);
    }
}

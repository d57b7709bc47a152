package dev.drover.server.scheduler.actor;

import dev.drover.persistence.catalog.Spent;
import dev.drover.persistence.catalog.Unfinished;
import dev.drover.protocol.Json;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Deadlines;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.journal.StoredForms;
import dev.drover.server.runtime.Clocks;
import dev.drover.server.runtime.Message;
import dev.drover.server.runtime.SendWindow;
import dev.drover.server.runtime.Sender;
import dev.drover.server.scheduler.Amount;
import dev.drover.server.scheduler.Planner;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads from the catalog what entities that are not in memory still need. After a failover it loads the hosts and the
 * demand, lets placing begin, and then wakes the rest by degrees. At all times it wakes those whose deadline has come.
 */
final class Recovery {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);
    private static final int WOKEN_AT_ONCE = 32;

    /** More than a tick, so that an entity is in memory in time to keep its deadline exactly. */
    private static final Duration AHEAD = Duration.ofSeconds(2);

    private final ActorRef<Message> self;
    private final Clocks clocks;
    private final Unfinished catalog;
    private final Planner planner;
    private final SendWindow afterFailover;
    private final SendWindow atDeadline;
    private boolean wanted = true;
    private boolean reading;
    private boolean readingDeadlines;
    private boolean usageLoaded;
    private @Nullable Instant nextDeadline;

    /** What to do on the scheduler's own thread, once a read has come back. */
    record Continuation(Runnable step) implements Message {}

    /** A page of the catalog, decoded off the scheduler's thread. */
    private record Page(
            List<SchedulerCommand> news,
            List<Unfinished.Row> toWake,
            @Nullable String moreAfter) {}

    Recovery(ActorRef<Message> self, Sender router, Clocks clocks, Unfinished catalog, Planner planner) {
        this.self = self;
        this.clocks = clocks;
        this.catalog = catalog;
        this.planner = planner;
        afterFailover = new SendWindow(router, self, WOKEN_AT_ONCE);
        atDeadline = new SendWindow(router, self, WOKEN_AT_ONCE);
        planner.budgetsKnown(false);
    }

    void startAgain() {
        wanted = true;
    }

    void expect(@Nullable Instant deadline) {
        nextDeadline = Deadlines.earliest(nextDeadline, deadline);
    }

    void received(long receipt) {
        afterFailover.received(receipt);
        atDeadline.received(receipt);
    }

    void tick() {
        afterFailover.tick();
        atDeadline.tick();
        if (wanted && !reading) {
            wanted = false;
            reading = true;
            recover();
        }
        Instant soon = clocks.now().plus(AHEAD);
        if (Deadlines.hasPassed(nextDeadline, soon) && !readingDeadlines && !atDeadline.hasWaiting()) {
            wakeThoseDueBy(soon);
        }
    }

    /** Demand with long expressions comes last, so that no user can delay the others' placing. */
    private void recover() {
        List<Unfinished.Row> toWake = new ArrayList<>();
        Runnable finish = () -> reading = false;
        Runnable begin = () -> {
            planner.begin();
            loadUsage();
            toWake.forEach(row -> wake(afterFailover, row, new Command.Wake()));
            expect(clocks.now());
            read(Unfinished.Part.LONG_DEMAND, "", toWake, finish);
        };
        then(
                catalog.fresh(),
                fresh -> read(
                        Unfinished.Part.ENTITIES, "", toWake, () -> read(Unfinished.Part.DEMAND, "", toWake, begin)),
                this::failed);
    }

    private void read(Unfinished.Part part, String after, List<Unfinished.Row> toWake, Runnable next) {
        then(
                catalog.read(part, after).thenApply(rows -> decode(part, rows)),
                page -> {
                    if (page.moreAfter() != null) {
                        read(part, page.moreAfter(), toWake, next);
                    }
                    page.news().forEach(news -> planner.note(news, nowMillis()));
                    toWake.addAll(page.toWake());
                    if (page.moreAfter() == null) {
                        next.run();
                    }
                },
                this::failed);
    }

    private Page decode(Unfinished.Part part, List<Unfinished.Row> rows) {
        List<SchedulerCommand> news = new ArrayList<>();
        List<Unfinished.Row> toWake = new ArrayList<>();
        for (Unfinished.Row row : rows) {
            try {
                if (row.json() == null) {
                    toWake.add(row);
                } else if (part != Unfinished.Part.ENTITIES) {
                    news.add(Json.read(row.json(), SchedulerCommand.Demand.class));
                } else {
                    State state = StoredForms.state(Address.parse(row.actor()), row.json());
                    state.pending().stream()
                            .filter(PendingMessage::isForScheduler)
                            .forEach(message ->
                                    news.add((SchedulerCommand) message.mail().command()));
                    if (state.needsWakingAfterFailover()) {
                        toWake.add(new Unfinished.Row(row.actor(), null, row.bytes()));
                    }
                }
            } catch (RuntimeException e) {
                catalog.setAside(row.actor(), "its row of the catalog cannot be read: " + e);
            }
        }
        return new Page(
                news, toWake, rows.isEmpty() ? null : rows.get(rows.size() - 1).actor());
    }

    private void failed() {
        wanted = true;
        reading = false;
    }

    /** Once, so that a failover does not forgive anyone their usage. Only work that has a budget waits for it. */
    private void loadUsage() {
        if (usageLoaded) {
            return;
        }
        usageLoaded = true;
        LocalDate today = LocalDate.ofInstant(clocks.now(), ZoneOffset.UTC);
        then(
                catalog.usage(today.minusDays(planner.memoryDays()), today)
                        .thenCombine(catalog.spentByAccounts(), Map::entry),
                read -> {
                    read.getKey()
                            .forEach(day -> planner.remember(
                                    new Payer(day.owner(), day.account().isEmpty() ? null : day.account()),
                                    amount(day),
                                    day.day()
                                            .atTime(12, 0)
                                            .toInstant(ZoneOffset.UTC)
                                            .toEpochMilli(),
                                    nowMillis()));
                    read.getValue()
                            .forEach(month -> planner.rememberSpent(
                                    month.account(), YearMonth.from(month.day()), amount(month), nowMillis()));
                    planner.budgetsKnown(true);
                },
                () -> {
                    usageLoaded = false;
                    wanted = true;
                });
    }

    private static Amount amount(Spent spent) {
        return new Amount(spent.allocatedCpuSeconds(), spent.memoryGibSeconds(), spent.gpuSeconds());
    }

    /** A row stays due until its entity has acted, so each tick reads again until none is. */
    private void wakeThoseDueBy(Instant soon) {
        readingDeadlines = true;
        nextDeadline = null;
        then(
                catalog.fresh().thenCompose(fresh -> catalog.due(soon)),
                due -> {
                    readingDeadlines = false;
                    due.rows().forEach(row -> wake(atDeadline, row, new Command.Read()));
                    expect(due.earliest());
                },
                () -> {
                    readingDeadlines = false;
                    expect(soon);
                });
    }

    private static void wake(SendWindow window, Unfinished.Row row, Command command) {
        window.add(new SendWindow.Item(
                row.actor(), new Mail(Address.parse(row.actor()), command), row.bytes(), () -> {}, true));
    }

    private <T> void then(CompletableFuture<T> read, Consumer<T> done, Runnable failed) {
        var unused = read.whenComplete((result, failure) -> self.tell(new Continuation(() -> {
            if (failure == null) {
                done.accept(result);
            } else {
                LOG.warn("The scheduler could not read the catalog, and will try again: {}", failure.toString());
                failed.run();
            }
        })));
    }

    private long nowMillis() {
        return clocks.now().toEpochMilli();
    }
}

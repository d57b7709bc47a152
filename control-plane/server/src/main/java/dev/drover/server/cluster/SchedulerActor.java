package dev.drover.server.cluster;

import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.Database;
import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.DamagedActors;
import dev.drover.persistence.catalog.Entry;
import dev.drover.persistence.catalog.Spent;
import dev.drover.persistence.catalog.Totals;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.SchedulerView;
import dev.drover.protocol.api.WhyView;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.Shape;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Debt;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.State;
import dev.drover.server.journal.StoredForms;
import dev.drover.server.scheduler.Census;
import dev.drover.server.scheduler.Forecast;
import dev.drover.server.scheduler.Planner;
import dev.drover.server.scheduler.Waiting;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The cluster's one scheduler: the shell around the {@link Planner}. It also stands where a failover begins, so it
 * reads from the catalog who is waiting, and wakes every other actor that has unfinished business.
 */
public final class SchedulerActor extends AbstractBehavior<Message> {
    private static final Logger LOG = LoggerFactory.getLogger(SchedulerActor.class);
    private static final Duration TICK = Duration.ofSeconds(1);
    private static final int PAGE = 2000;

    /** Each debt of a woken actor wakes another, and a large cluster's all at once would keep its agents from reconnecting. */
    private static final int DEBTS_WOKEN_A_TICK = 500;

    private static final int DEBTS_WOKEN_AT_FIRST = 3000;

    private static final Workload NOBODY = Workload.job("999999999999999999");

    private final Planner planner = new Planner();
    private final Post post;
    private final Catalog catalog;
    private final Totals totals;
    private final DamagedActors damaged;
    private final Supplier<CompletableFuture<Void>> freshCatalog;
    private boolean recallWanted = true;
    private boolean recalling;
    private boolean remembered;
    private final Map<Address, Integer> toWake = new LinkedHashMap<>();
    private int wakeable;

    /** Asks for the totals. */
    public record Count(ActorRef<Counted> replyTo) implements Message {}

    public record Counted(SchedulerView view, Census census) implements Message {}

    /** Asks why work waits. With no workload, it is any of that shape. */
    public record Describe(@Nullable Workload workload, Shape shape, Depth depth, ActorRef<Description> replyTo)
            implements Message {}

    public enum Depth {
        /** Say nothing unless no host could ever take it. */
        IF_HOPELESS,
        BRIEF,
        WHOLE
    }

    public record Description(
            @Nullable String whyWaiting, List<WhyView.Ruling> rulings, Forecast forecast, boolean full)
            implements Message {}

    /** Messages may have been lost wholesale, so the catalog must be read again. */
    public record Recall() implements Message {}

    private record Recalled(
            List<Command> forScheduler,
            Map<Address, Integer> debtsByActor,
            @Nullable String moreAfter) implements Message {}

    private record RecallFailed(Throwable cause) implements Message {}

    private record Remembered(List<Spent> spent) implements Message {}

    private record NotRemembered() implements Message {}

    private record Tick() implements Message {}

    static Behavior<Message> create(Post post, Database database, Supplier<CompletableFuture<Void>> freshCatalog) {
        return Behaviors.withTimers(timers -> Behaviors.setup(context -> {
            timers.startTimerWithFixedDelay(new Tick(), Duration.ZERO, TICK);
            return new SchedulerActor(context, post, database, freshCatalog);
        }));
    }

    private SchedulerActor(
            ActorContext<Message> context,
            Post post,
            Database database,
            Supplier<CompletableFuture<Void>> freshCatalog) {
        super(context);
        this.post = post;
        catalog = new Catalog(database);
        totals = new Totals(database);
        damaged = new DamagedActors(database);
        this.freshCatalog = freshCatalog;
    }

    @Override
    public Receive<Message> createReceive() {
        return newReceiveBuilder()
                .onAnyMessage(message -> {
                    handle(message);
                    return this;
                })
                .build();
    }

    private void handle(Message message) {
        if (message instanceof Message.Letter letter) {
            hear(letter.command());
            if (letter.receiptTo() != null) {
                letter.receiptTo().tell(new Message.Receipt(letter.command()));
            }
        } else if (message instanceof Describe describe) {
            describe.replyTo().tell(describe(describe));
        } else if (message instanceof Count count) {
            count.replyTo().tell(new Counted(planner.view(), planner.census(now())));
        } else if (message instanceof Remembered past) {
            past.spent()
                    .forEach(day -> planner.remember(
                            day.owner(),
                            day.allocatedCpuSeconds(),
                            day.day().atTime(12, 0).toInstant(ZoneOffset.UTC).toEpochMilli(),
                            now()));
        } else if (message instanceof NotRemembered) {
            remembered = false;
            recallWanted = true;
        } else if (message instanceof Tick) {
            planner.expire(now()).forEach(post::send);
            planner.rouse(now()).forEach(post::send);
            wakeable = toWake.isEmpty() && !recalling ? DEBTS_WOKEN_AT_FIRST : Math.max(wakeable, DEBTS_WOKEN_A_TICK);
            wakeSome();
            if (recallWanted && !recalling) {
                recallWanted = false;
                recalling = true;
                recall(freshCatalog.get().thenCompose(fresh -> catalog.owing("", PAGE)));
            }
        } else if (message instanceof Recall) {
            planner.doubtProposals();
            recallWanted = true;
        } else if (message instanceof Recalled recalled) {
            recalled(recalled);
        } else if (message instanceof RecallFailed failed) {
            LOG.warn(
                    "The scheduler could not read the catalog, and will try again: {}",
                    failed.cause().toString());
            recallWanted = true;
            recalling = false;
        }
    }

    private Description describe(Describe asked) {
        if (asked.depth() == Depth.IF_HOPELESS && planner.couldEverTake(asked.shape())) {
            return new Description(
                    null,
                    List.of(),
                    Forecast.NONE,
                    planner.isFullFor(asked.shape().owner()));
        }
        Workload workload = requireNonNullElse(asked.workload(), NOBODY);
        Waiting waiting = planner.explain(workload, asked.shape(), now());
        return asked.depth() == Depth.WHOLE
                ? new Description(
                        waiting.summary(),
                        waiting.rulings(),
                        planner.forecast(workload, now()),
                        planner.isFullFor(asked.shape().owner()))
                : new Description(
                        waiting.summary(),
                        List.of(),
                        Forecast.NONE,
                        planner.isFullFor(asked.shape().owner()));
    }

    /** The time of day, since walltimes are counted from the hosts' ledgers. If it is set, only estimates and the fair share are put out. */
    private static long now() {
        return System.currentTimeMillis();
    }

    /** Once, so that a failover does not forgive anyone their usage. Placing does not wait for it. */
    private void remember() {
        remembered = true;
        List<Spent> spent = new ArrayList<>();
        LocalDate today = LocalDate.now(ZoneOffset.UTC);
        getContext()
                .pipeToSelf(
                        totals.read(today.minusDays(planner.memoryDays()), today, spent::add),
                        (done, failure) -> failure == null ? new Remembered(spent) : new NotRemembered());
    }

    private void hear(Command command) {
        planner.hear((SchedulerCommand) command, now()).forEach(post::send);
    }

    private void recall(CompletableFuture<Catalog.Slice> page) {
        CompletableFuture<Recalled> read = page.thenApply(this::read);
        getContext().pipeToSelf(read, (recalled, failure) -> failure == null ? recalled : new RecallFailed(failure));
    }

    /** Work that merely waits is left asleep: its row says all that the scheduler needs. */
    private Recalled read(Catalog.Slice slice) {
        List<Command> forScheduler = new ArrayList<>();
        Map<Address, Integer> debtsByActor = new LinkedHashMap<>();
        for (Entry entry : slice.entries()) {
            // Most rows are these, which owe the scheduler nothing.
            if (entry.listing().equals("slot")
                    || (entry.listing().equals("vm") && entry.status().equals("running"))) {
                debtsByActor.put(Address.parse(entry.actor()), 1);
                continue;
            }
            List<Debt> debts;
            int others;
            try {
                State state = StoredForms.state(entry);
                debts = state.debts();
                others = state.alarm() == null ? 0 : 1;
            } catch (RuntimeException e) {
                damaged.setAside(entry.actor(), "its row of the catalog cannot be read: " + e);
                continue;
            }
            for (Debt debt : debts) {
                if (debt.mail().to().equals(Address.SCHEDULER)) {
                    forScheduler.add(debt.mail().command());
                } else {
                    others++;
                }
            }
            if (others > 0) {
                debtsByActor.put(Address.parse(entry.actor()), others);
            }
        }
        return new Recalled(
                forScheduler, debtsByActor, slice.more() ? slice.last().actor() : null);
    }

    private void wakeSome() {
        for (var actors = toWake.entrySet().iterator(); wakeable > 0 && actors.hasNext(); actors.remove()) {
            Map.Entry<Address, Integer> actor = actors.next();
            post.send(new Mail(actor.getKey(), new Command.Wake()));
            wakeable -= actor.getValue();
        }
    }

    private void recalled(Recalled page) {
        page.forScheduler().forEach(this::hear);
        toWake.putAll(page.debtsByActor());
        wakeSome();
        if (page.moreAfter() != null) {
            recall(catalog.owing(page.moreAfter(), PAGE));
        } else {
            if (!remembered) {
                remember();
            }
            recalling = false;
            planner.begin(now()).forEach(post::send);
        }
    }
}

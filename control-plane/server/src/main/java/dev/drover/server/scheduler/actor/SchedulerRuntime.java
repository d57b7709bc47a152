package dev.drover.server.scheduler.actor;

import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.catalog.Unfinished;
import dev.drover.protocol.Workload;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.runtime.Clocks;
import dev.drover.server.runtime.DeadlineSet;
import dev.drover.server.runtime.Message;
import dev.drover.server.runtime.Sender;
import dev.drover.server.scheduler.Forecast;
import dev.drover.server.scheduler.Planner;
import dev.drover.server.scheduler.WaitReason;
import java.util.List;
import org.apache.pekko.actor.typed.ActorRef;

/** Feeds the {@link Planner}, and has it plan once for all the news that has come together. The simulation runs it too. */
public final class SchedulerRuntime {
    /** To be sent each second. */
    public static final Message TICK = Signal.TICK;

    private static final int MOST_UNPLACEABLE = 1000;
    private static final Workload NOBODY = Workload.job("999999999999999999");

    private final Planner planner = new Planner();
    private final ActorRef<Message> self;
    private final Sender router;
    private final Clocks clocks;
    private final Recovery recovery;
    private boolean planComing;

    private enum Signal implements Message {
        TICK,
        PLAN
    }

    public SchedulerRuntime(ActorRef<Message> self, Sender router, Clocks clocks, Unfinished catalog) {
        this.self = self;
        this.router = router;
        this.clocks = clocks;
        recovery = new Recovery(self, router, clocks, catalog, planner);
    }

    public void receive(Message message) {
        if (message instanceof Message.Envelope envelope) {
            if (envelope.command() instanceof DeadlineSet deadline) {
                recovery.expect(deadline.at());
            } else {
                planner.note((SchedulerCommand) envelope.command(), now());
                callPlan();
            }
            envelope.giveReceipt();
        } else if (message == Signal.PLAN) {
            planComing = false;
            planner.plan(now()).forEach(router::send);
        } else if (message instanceof SchedulerMessage.Describe describe) {
            describe.replyTo().tell(describe(describe));
        } else if (message instanceof SchedulerMessage.Count count) {
            count.replyTo().tell(new SchedulerMessage.Counted(planner.view(), planner.totals(now())));
        } else if (message instanceof SchedulerMessage.FindUnplaceable find) {
            find.replyTo().tell(new SchedulerMessage.Unplaceable(planner.unplaceable(NOBODY, MOST_UNPLACEABLE)));
        } else if (message instanceof SchedulerMessage.CountAccounts count) {
            count.replyTo().tell(new SchedulerMessage.AccountsCounted(planner.accounts(now())));
        } else if (message instanceof SchedulerMessage.CheckReservations check) {
            check.replyTo().tell(new SchedulerMessage.ReservationsChecked(planner.inTheWayOfReservations(now())));
        } else if (message == Signal.TICK) {
            planner.expire(now()).forEach(router::send);
            planner.wakeUp(now()).forEach(router::send);
            recovery.tick();
        } else if (message instanceof SchedulerMessage.ReloadCatalog) {
            planner.doubtProposals();
            recovery.startAgain();
        } else if (message instanceof Message.Receipt receipt) {
            recovery.received(receipt.number());
        } else if (message instanceof Recovery.Continuation read) {
            read.step().run();
            callPlan();
        }
    }

    /** The signal goes to the back of the mailbox, so the plan takes in all that is ahead of it. */
    private void callPlan() {
        if (!planComing) {
            planComing = true;
            self.tell(Signal.PLAN);
        }
    }

    private SchedulerMessage.Description describe(SchedulerMessage.Describe asked) {
        boolean full = planner.isFullFor(asked.shape().owner());
        if (asked.depth() == SchedulerMessage.Depth.IF_HOPELESS && planner.couldEverTake(NOBODY, asked.shape())) {
            return new SchedulerMessage.Description(null, List.of(), Forecast.NONE, full);
        }
        Workload workload = requireNonNullElse(asked.workload(), NOBODY);
        WaitReason waiting = planner.explain(workload, asked.shape(), now());
        return asked.depth() == SchedulerMessage.Depth.WHOLE
                ? new SchedulerMessage.Description(
                        waiting.summary(), waiting.rulings(), planner.forecast(workload, now()), full)
                : new SchedulerMessage.Description(waiting.summary(), List.of(), Forecast.NONE, full);
    }

    /** The time of day, since walltimes count from the hosts' ledgers. If it is set, only estimates and the fair share suffer. */
    private long now() {
        return clocks.now().toEpochMilli();
    }
}

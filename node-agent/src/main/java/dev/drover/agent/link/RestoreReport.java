package dev.drover.agent.link;

import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells a database that was rewound what has happened on this host since, for as long as one connection lasts. */
final class RestoreReport {
    /** Each wakes an actor, and every host does this at the same time. */
    private static final int ENDS_AT_ONCE = 500;

    private final ToAgent.Restored restored;
    private final WorkHistory history;
    private final Outbox outbox;

    /** Each stays until the server says to forget it. */
    private final Map<Attempt, Report> ends;

    private ToServer.@Nullable SinceBackup sent;

    RestoreReport(ToAgent.Restored restored, WorkHistory history, Outbox outbox) throws IOException {
        this.restored = restored;
        this.history = history;
        this.outbox = outbox;
        if (restored.held() == null) {
            ends = new HashMap<>();
        } else {
            Set<Long> held = Set.copyOf(restored.held());
            ends = history.endsOf(claim -> restored.hasForgotten(claim) || held.contains(claim));
        }
    }

    /** True if the order needs no runner, which would say of an attempt that it has forgotten that it is lost. */
    synchronized boolean answers(Order order) {
        if (order instanceof Order.Forget) {
            ends.remove(order.attempt());
            return false;
        }
        Report end = ends.get(order.attempt());
        if (end == null || order instanceof Order.Operate || order instanceof Order.DeleteVm) {
            return false;
        }
        outbox.add(end);
        return true;
    }

    /** Sends what the server still lacks. What it should have already is sent again only if it is all wanted. */
    synchronized void review(List<Report> reports, boolean all) {
        ends.values().stream().limit(ENDS_AT_ONCE).forEach(outbox::repeat);
        List<Report> forgotten = reports.stream()
                .filter(report -> restored.hasForgotten(report.attempt().claim()))
                .toList();
        forgotten.forEach(outbox::repeat);
        List<WorkHistory.Started> running = forgotten.stream()
                .filter(report -> !report.hasEnded())
                .map(Report::attempt)
                .sorted(Comparator.comparingLong(Attempt::claim))
                .flatMap(attempt -> history.startOf(attempt).stream())
                .toList();
        // Never the first, so that the reports of what runs have had time to take effect.
        boolean complete = sent != null && ends.isEmpty();
        var news = new ToServer.SinceBackup(
                running.stream().map(WorkHistory.Started::work).toList(), complete);
        if (all || !news.equals(sent)) {
            for (WorkHistory.Started start : running) {
                if (start.vm() != null) {
                    outbox.addNews(
                            new ToServer.VmSinceBackup(
                                    start.work().attempt(), start.work().owner(), start.vm()),
                            start.work().attempt());
                }
            }
            outbox.addNews(news, restored);
            sent = news;
        }
    }
}

package dev.drover.agent.link;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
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

    /** The server may say to forget one of these just before it lists that work again, and then asks after it. */
    private final Map<Attempt, Report> laterEnds = new HashMap<>();

    private final Map<Workload, ToServer.VmSinceBackup> stoppedVms;
    private ToServer.@Nullable SinceBackup sent;

    RestoreReport(ToAgent.Restored restored, WorkHistory history, Outbox outbox) throws IOException {
        this.restored = restored;
        this.history = history;
        this.outbox = outbox;
        if (restored.held() == null) {
            ends = new HashMap<>();
            stoppedVms = new HashMap<>();
        } else {
            Set<Long> held = Set.copyOf(restored.held());
            ends = history.endsOf(claim -> restored.hasForgotten(claim) || held.contains(claim));
            stoppedVms = history.stoppedVms(restored::hasForgotten);
        }
    }

    synchronized void noteEnd(Report end) {
        if (restored.hasForgotten(end.attempt().claim())) {
            laterEnds.putIfAbsent(end.attempt(), end);
        }
    }

    /** True if the order needs no runner, which would say of an attempt that it has forgotten that it is lost. */
    synchronized boolean answers(Order order) {
        if (order instanceof Order.Forget) {
            ends.remove(order.attempt());
            return false;
        } else if (order instanceof Order.DeleteVm) {
            stoppedVms.remove(order.attempt().workload());
            return false;
        }
        Report end = ends.getOrDefault(order.attempt(), laterEnds.get(order.attempt()));
        if (end == null || order instanceof Order.Operate || order instanceof Order.DropDisks) {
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
        Map<Report, WorkHistory.Started> running = new LinkedHashMap<>();
        forgotten.stream()
                .filter(report -> !report.hasEnded())
                .sorted(Comparator.comparingLong(report -> report.attempt().claim()))
                .forEach(report -> history.startOf(report.attempt()).ifPresent(start -> running.put(report, start)));
        // Never the first, so that the reports of what runs have had time to take effect.
        // And not while a job's end is unrecorded, or a second rewind to this moment would leave nobody to ask after
        // it.
        boolean complete = sent != null
                && ends.isEmpty()
                && forgotten.stream().noneMatch(report -> report instanceof Report.JobReport && report.hasEnded());
        var news = new ToServer.SinceBackup(
                running.values().stream().map(WorkHistory.Started::work).toList(), complete);
        if (all || !news.equals(sent)) {
            stoppedVms.values().forEach(vm -> outbox.addNews(vm, vm.report().attempt()));
            running.forEach(this::describe);
            outbox.addNews(news, restored);
            sent = news;
        }
    }

    private void describe(Report report, WorkHistory.Started start) {
        String owner = start.work().owner();
        if (report instanceof Report.VmReport vm && start.vm() != null) {
            outbox.addNews(new ToServer.VmSinceBackup(vm, owner, start.vm()), vm.attempt());
        } else if (report instanceof Report.JobReport job && start.job() != null && job.startedAt() != null) {
            outbox.addNews(new ToServer.JobSinceBackup(job, owner, start.job()), job.attempt());
        }
    }
}

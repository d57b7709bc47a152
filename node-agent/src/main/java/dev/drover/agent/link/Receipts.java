package dev.drover.agent.link;

import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Which reports and standings the servers have acknowledged. It outlasts a link, so a new one need not repeat them. */
public final class Receipts {
    private final Map<Object, Sent> bySubject = new HashMap<>();
    private final Map<Long, Object> awaited = new HashMap<>();
    private long lastNumber;
    private long restoreEpoch;

    private record Sent(long number, ToServer news) {}

    /** Gives the message as it is to be sent. An end needs no receipt, as the order to forget it is one. */
    public synchronized ToServer sending(ToServer message) {
        Object subject = message instanceof LockspaceNews.Standing standing
                ? standing.lockspace()
                : message instanceof Report.JobReport || message instanceof Report.VmReport
                        ? ((Report) message).attempt()
                        : null;
        if (subject == null) {
            return message;
        }
        Sent earlier = bySubject.remove(subject);
        if (earlier != null) {
            awaited.remove(earlier.number());
        }
        if (message instanceof Report report && report.hasEnded()) {
            return message;
        }
        // A slow server's receipt for an earlier copy must still count.
        long number = earlier != null && earlier.news().equals(message) ? earlier.number() : ++lastNumber;
        bySubject.put(subject, new Sent(number, message));
        awaited.put(number, subject);
        return new ToServer.WithReceipt(number, message);
    }

    public synchronized void received(long number) {
        awaited.remove(number);
    }

    /** Those of all the present reports that must be sent again. */
    public synchronized List<Report> unacknowledged(List<? extends Report> reports) {
        Set<Attempt> present = reports.stream().map(Report::attempt).collect(Collectors.toSet());
        Predicate<Object> gone = subject -> subject instanceof Attempt attempt && !present.contains(attempt);
        bySubject.keySet().removeIf(gone);
        awaited.values().removeIf(gone);
        return reports.stream()
                .filter(report -> {
                    Sent sent = bySubject.get(report.attempt());
                    return sent == null || !sent.news().equals(report) || awaited.containsKey(sent.number());
                })
                .map(Report.class::cast)
                .toList();
    }

    synchronized boolean awaitsStanding() {
        return awaited.values().stream().anyMatch(String.class::isInstance);
    }

    /** A database that was rewound may have lost what it had acknowledged. */
    synchronized void welcomed(ToAgent.Welcome welcome) {
        if (welcome.restoreEpoch() != restoreEpoch) {
            restoreEpoch = welcome.restoreEpoch();
            bySubject.clear();
            awaited.clear();
        }
    }
}

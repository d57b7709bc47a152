package dev.drover.agent.link;

import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.job.SessionView;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What waits to be sent on one connection. It never blocks a caller: what it drops is asked for or repeated later. */
final class Outbox {
    private static final int MOST_REPORTS = 16_384;

    /** Room for some 64 full answers, or for a short one to every call that can be under way. */
    private static final int MOST_ANSWER_CHARACTERS = 8 << 20;

    private static final int LEAST_CHARACTERS = 1024;

    /** A report says all that the earlier ones of its kind did, so only the latest need wait. */
    private record Key(Attempt attempt, Class<?> kind) {
        Key(Report report) {
            this(report.attempt(), report.getClass());
        }
    }

    private final Map<Key, Report> reports = new LinkedHashMap<>();
    private final Map<Object, ToServer> news = new LinkedHashMap<>();
    private final Deque<ToServer.Answer> answers = new ArrayDeque<>();
    private ToServer.@Nullable Heartbeat heartbeat;
    private @Nullable LoadSample sample;
    private boolean answersTurn;
    private int answerCharacters;
    private boolean closed;

    /** Together, so that they share a frame. */
    synchronized void add(ToServer.Heartbeat latest, @Nullable LoadSample load) {
        sample = load == null ? sample : load;
        heartbeat = latest;
        notifyAll();
    }

    synchronized void add(LoadSample latest) {
        sample = latest;
        notifyAll();
    }

    synchronized void add(Report report) {
        if (reports.size() < MOST_REPORTS || reports.containsKey(new Key(report))) {
            reports.put(new Key(report), report);
            notifyAll();
        }
    }

    synchronized void add(LockspaceNews latest) {
        Object subject = latest instanceof LockspaceNews.Standing standing
                ? standing.lockspace()
                : latest instanceof LockspaceNews.Scan scan
                        ? scan.lockspace()
                        : latest instanceof LockspaceNews.Waiting waiting ? waiting.attempt() : latest;
        addNews(latest, subject);
    }

    /** It takes the place of any of its kind on the same subject. */
    synchronized void addNews(ToServer latest, Object subject) {
        Object key = List.of(latest.getClass(), subject);
        if (news.size() < MOST_REPORTS || news.containsKey(key)) {
            news.put(key, latest);
            notifyAll();
        }
    }

    synchronized void add(ToServer.Answer answer) {
        if (answerCharacters < MOST_ANSWER_CHARACTERS) {
            answerCharacters += characters(answer);
            answers.add(answer);
            notifyAll();
        }
    }

    private static int characters(ToServer.Answer answer) {
        if (answer instanceof ToServer.LogChunk log) {
            return LEAST_CHARACTERS + log.base64().length();
        }
        SessionView session = answer instanceof ToServer.SlotAnswer slot ? slot.session() : null;
        return LEAST_CHARACTERS
                + (session == null
                        ? 0
                        : session.stdout().length() + session.stderr().length());
    }

    /** For a report that was read a moment ago, which must not displace a newer one. */
    synchronized void repeat(Report report) {
        if (!reports.containsKey(new Key(report))) {
            add(report);
        }
    }

    /** Waits for the next message: a heartbeat, else a sample, else news, else reports and answers by turns. Null once closed. */
    synchronized @Nullable ToServer take() throws InterruptedException {
        while (!closed && isEmpty()) {
            wait();
        }
        return poll();
    }

    private boolean isEmpty() {
        return heartbeat == null && sample == null && news.isEmpty() && reports.isEmpty() && answers.isEmpty();
    }

    /** The same, but null at once if nothing waits. */
    synchronized @Nullable ToServer poll() {
        if (closed || isEmpty()) {
            return null;
        }
        if (heartbeat != null) {
            ToServer next = heartbeat;
            heartbeat = null;
            return next;
        }
        if (sample != null) {
            ToServer next = sample;
            sample = null;
            return next;
        }
        if (!news.isEmpty()) {
            return news.remove(news.keySet().iterator().next());
        }
        answersTurn = !answersTurn;
        if (reports.isEmpty() || (answersTurn && !answers.isEmpty())) {
            ToServer.Answer next = answers.remove();
            answerCharacters -= characters(next);
            return next;
        }
        return reports.remove(reports.keySet().iterator().next());
    }

    synchronized void close() {
        closed = true;
        notifyAll();
    }
}

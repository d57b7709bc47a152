package dev.drover.it.scale;

import java.io.IOException;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Submits at a fixed rate whatever the server does, opening a connection whenever none is free. */
final class Flood {
    /** Short of the server's limit, with the agents' own. */
    private static final int MOST_CONNECTIONS = 5500;

    private static final Duration LAST_ANSWER = Duration.ofSeconds(60);

    final Map<Integer, Integer> statuses = new TreeMap<>();
    final List<String> acknowledged = new ArrayList<>();
    final List<Double> answerMillis = new ArrayList<>();
    int withoutRetryAfter;
    int unsent;
    int unanswered;
    private final Deque<Line> free = new ArrayDeque<>();
    private final Set<Line> busy = new HashSet<>();

    private final class Line {
        private final Wire wire;
        private long sentAt;

        Line(Selector selector, Endpoints servers) throws IOException {
            wire = new Wire(selector, servers, this);
        }

        void send(byte[] request) {
            busy.add(this);
            sentAt = System.nanoTime();
            try {
                wire.add(request);
                wire.flush();
            } catch (IOException e) {
                drop();
            }
        }

        void serve() {
            try {
                Answer answer = Answer.next(wire.serve());
                if (answer != null) {
                    statuses.merge(answer.status(), 1, Integer::sum);
                    answerMillis.add(1000 * Waits.secondsSince(sentAt));
                    if (answer.status() == 201) {
                        acknowledged.add(Farm.id(answer));
                    } else if (answer.isBusy() && !answer.hasRetryAfter()) {
                        withoutRetryAfter++;
                    }
                    busy.remove(this);
                    free.push(this);
                }
            } catch (IOException e) {
                drop();
            }
        }

        void drop() {
            if (busy.remove(this)) {
                unanswered++;
            }
            free.remove(this);
            wire.close();
        }
    }

    void run(Installation target, String job, double rate, Duration time) throws IOException {
        String token = target.token();
        long total = (long) (rate * time.toSeconds());
        long began = System.nanoTime();
        try (Selector selector = Selector.open()) {
            long offered = 0;
            while ((offered < total || !busy.isEmpty())
                    && Waits.secondsSince(began) < time.plus(LAST_ANSWER).toSeconds()) {
                for (long due = Math.min(total, (long) (rate * Waits.secondsSince(began))); offered < due; offered++) {
                    if (busy.size() == MOST_CONNECTIONS) {
                        unsent++;
                    } else {
                        (free.isEmpty() ? new Line(selector, target.endpoints) : free.pop())
                                .send(Client.post("/v1/jobs", token, job));
                    }
                }
                selector.select(key -> ((Line) key.attachment()).serve(), 5);
            }
            List.copyOf(busy).forEach(Line::drop);
            List.copyOf(free).forEach(Line::drop);
        }
    }
}

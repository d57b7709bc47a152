package dev.drover.it.scale;

import dev.drover.protocol.HostFacts;
import dev.drover.protocol.Json;
import dev.drover.protocol.agent.Pace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Selector;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** All the simulated agents, on one thread. */
final class Fleet implements AutoCloseable {
    private static final long TICK_MILLIS = 10;
    private static final int MOST_HANDSHAKES = 64;

    /** What agents send unasked. Less than everything is only for telling the costs apart. */
    enum Talk {
        HEARTBEATS,
        HEARTBEATS_AND_SAMPLES,
        EVERYTHING
    }

    final Endpoints servers;
    final Selector selector = Selector.open();
    final AtomicInteger linked = new AtomicInteger();
    /** Those that the agents have been told to forget, which is once their ends are in the journal. */
    final AtomicLong briefJobsDone = new AtomicLong();

    final AtomicLong vmsOrdered = new AtomicLong();
    final AtomicLong longJobsStarted = new AtomicLong();
    final Map<String, Integer> lostLinks = new ConcurrentSkipListMap<>();
    volatile Pace pace = Pace.USUAL;
    volatile Talk talk = Talk.EVERYTHING;

    private final long began = System.nanoTime();
    private final List<Agent> agents = new ArrayList<>();
    private final Queue<Runnable> errands = new ConcurrentLinkedQueue<>();
    private final Deque<Runnable> longJobs = new ArrayDeque<>();
    private final CompletableFuture<Boolean> running;
    private int dialling;
    private int endsOwed;
    private @Nullable String clock;
    private volatile boolean closed;

    Fleet(Endpoints servers) throws IOException {
        this.servers = servers;
        running = Waits.aside(this::run);
    }

    void add(String name, String credential, HostFacts facts) {
        errands.add(() -> agents.add(new Agent(this, name, credential, facts, now())));
    }

    /** Ends the oldest long jobs: so many at once, and then one for each that starts, up to the total. */
    void endLongJobs(int atOnce, int total) {
        errands.add(() -> {
            endsOwed = total;
            for (int ended = 0; ended < atOnce; ended++) {
                endOldest();
            }
        });
    }

    void longJobStarted(Runnable end) {
        longJobs.add(end);
        longJobsStarted.incrementAndGet();
        endOldest();
    }

    private void endOldest() {
        if (endsOwed > 0 && !longJobs.isEmpty()) {
            endsOwed--;
            longJobs.remove().run();
        }
    }

    /** This one thread does every host's half of a TLS handshake. With thousands under way, none would end in time. */
    boolean beginDialling() {
        if (servers.tls() != null && dialling >= MOST_HANDSHAKES) {
            return false;
        }
        dialling++;
        return true;
    }

    void endDialling() {
        dialling--;
    }

    void linkLost(String why) {
        linked.decrementAndGet();
        lostLinks.merge(why, 1, Integer::sum);
    }

    /** The time of day as JSON, to the tick. */
    String clock() {
        if (clock == null) {
            clock = Json.write(Instant.now());
        }
        return clock;
    }

    /** A fault of the rig's own must not pass for a slow server. */
    void check() {
        running.getNow(true);
    }

    private long now() {
        return (System.nanoTime() - began) / 1_000_000;
    }

    private boolean run() {
        try (selector) {
            for (long nextTick = 0; !closed; ) {
                selector.select(key -> ((Agent) key.attachment()).serve(now()), Math.max(1, nextTick - now()));
                long now = now();
                if (now >= nextTick) {
                    nextTick = now + TICK_MILLIS;
                    clock = null;
                    for (Runnable errand; (errand = errands.poll()) != null; ) {
                        errand.run();
                    }
                    agents.forEach(agent -> agent.tick(now));
                }
            }
            for (var key : selector.keys()) {
                key.channel().close();
            }
            return true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        closed = true;
        running.orTimeout(30, TimeUnit.SECONDS).join();
    }
}

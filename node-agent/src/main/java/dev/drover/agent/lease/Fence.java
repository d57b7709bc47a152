package dev.drover.agent.lease;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The agent's side of the fence. It keeps all that the fence was told, and tells it again to each replacement. */
final class Fence implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Fence.class);
    private static final int TRIES = 3;
    private static final long RETRY_MILLIS = 200;

    /**
     * What the fence makes of one generation of a lockspace.
     *
     * @param deadline in milliseconds since boot; 0 once it has failed
     * @param watchdog {@code none}, {@code armed}, or what is wrong with the device
     */
    record Ruling(long deadline, String watchdog) {
        boolean live() {
            return deadline > 0;
        }

        boolean armed() {
            return watchdog.equals("armed");
        }

        boolean watchdogFails() {
            return live() && !armed() && !watchdog.equals("none");
        }
    }

    private static final class Space {
        final long generation;
        final int watchdogSeconds;
        final Map<String, Holder> holders = new LinkedHashMap<>();
        long deadline;
        boolean condemned;

        Space(long generation, long deadline, int watchdogSeconds) {
            this.generation = generation;
            this.deadline = deadline;
            this.watchdogSeconds = watchdogSeconds;
        }
    }

    private final LeaseSettings settings;
    private final Path directory;
    private final Map<String, Space> spaces = new LinkedHashMap<>();
    private final AtomicReference<CompletableFuture<Boolean>> nextDeparture =
            new AtomicReference<>(new CompletableFuture<>());
    private @Nullable FenceLine line;
    private boolean closed;

    Fence(LeaseSettings settings, Path directory) {
        this.settings = settings;
        this.directory = directory;
    }

    /** What an earlier agent left. Only the fence that it left knows the deadline, so to any other it has passed. */
    synchronized void recall(String lockspace, long generation, int watchdogSeconds, Map<String, Holder> holders) {
        Space space = new Space(generation, 0, watchdogSeconds);
        space.holders.putAll(holders);
        spaces.put(lockspace, space);
    }

    synchronized Ruling join(String lockspace, long generation, long deadline, int watchdogSeconds) throws IOException {
        spaces.put(lockspace, new Space(generation, deadline, watchdogSeconds));
        return rule(lockspace, "join", lockspace, generation, deadline, watchdogSeconds);
    }

    /** Never brings the deadline forward, so 0 only asks. */
    synchronized Ruling renew(String lockspace, long generation, long deadline) throws IOException {
        return rule(lockspace, "renew", lockspace, generation, deadline);
    }

    synchronized Ruling guard(String lockspace, long generation, String key, Holder holder) throws IOException {
        Space space = spaces.get(lockspace);
        if (space == null || space.generation != generation) {
            return new Ruling(0, "none");
        }
        space.holders.put(key, holder);
        return rule(lockspace, "guard", lockspace, generation, key, String.join("\t", holder.fields()));
    }

    /** Has all of the lockspace's holders killed now. */
    synchronized void fail(String lockspace) throws IOException {
        Space space = spaces.get(lockspace);
        if (space != null) {
            space.condemned = true;
            ask("fail", lockspace);
        }
    }

    /** Has what is left of the holder killed. Returns whether it is gone: if not, ask again after {@link #nextDeparture}. */
    synchronized boolean evict(String lockspace, String key) throws IOException {
        Space space = spaces.get(lockspace);
        if (space == null || !space.holders.containsKey(key)) {
            return true;
        }
        boolean gone = ask("evict", lockspace, key).get(0).equals("ok");
        if (gone) {
            space.holders.remove(key);
        }
        return gone;
    }

    /** Returns false, and changes nothing, while a holder is alive. */
    synchronized boolean leave(String lockspace) throws IOException {
        Space space = spaces.get(lockspace);
        try {
            if (space != null && !ask("leave", lockspace).get(0).equals("ok")) {
                return false;
            }
        } catch (IOException e) {
            // With no holders, a fence that missed this only lets it expire.
            if (space != null && !space.holders.isEmpty()) {
                throw e;
            }
        }
        spaces.remove(lockspace);
        if (spaces.isEmpty()) {
            hangUp();
        }
        return true;
    }

    /** Completes when the fence next sees a holder gone, or is replaced. Take it before asking. */
    CompletableFuture<Boolean> nextDeparture() {
        return requireNonNull(nextDeparture.get());
    }

    /** Also returns after a moment, for a fence that cannot say. */
    static void await(CompletableFuture<Boolean> departure) throws InterruptedException {
        try {
            departure.get(RETRY_MILLIS, TimeUnit.MILLISECONDS);
        } catch (ExecutionException | TimeoutException e) {
            LOG.trace("No holder has gone yet");
        }
    }

    private Ruling rule(String lockspace, Object... words) throws IOException {
        List<String> answer = ask(words);
        if (!answer.get(0).equals("live")) {
            return new Ruling(0, "none");
        }
        Ruling ruling = new Ruling(Long.parseLong(answer.get(1)), answer.get(2));
        Optional.ofNullable(spaces.get(lockspace)).ifPresent(space -> space.deadline = ruling.deadline());
        return ruling;
    }

    private List<String> ask(Object... words) throws IOException {
        for (int tries = 1; ; tries++) {
            try {
                return connected().ask(words);
            } catch (IOException e) {
                hangUp();
                if (tries == TRIES || closed) {
                    throw new IOException(
                            "the fence (" + settings.program() + ") cannot be used: " + e.getMessage(), e);
                }
            }
        }
    }

    private FenceLine connected() throws IOException {
        if (closed) {
            throw new IOException("the agent is exiting");
        }
        if (line != null) {
            return line;
        }
        FenceLine fresh = FenceLine.open(settings.program(), directory, new FenceLine.Listener() {
            @Override
            public void holderGone() {
                announce();
            }

            @Override
            public void hungUp(FenceLine dead) {
                replace(dead);
            }
        });
        line = fresh;
        for (Map.Entry<String, Space> each : spaces.entrySet()) {
            String name = each.getKey();
            Space space = each.getValue();
            fresh.ask("join", name, space.generation, space.deadline, space.watchdogSeconds);
            for (Map.Entry<String, Holder> holder : space.holders.entrySet()) {
                fresh.ask(
                        "guard",
                        name,
                        space.generation,
                        holder.getKey(),
                        String.join("\t", holder.getValue().fields()));
            }
            if (space.condemned) {
                fresh.ask("fail", name);
            }
        }
        // Last, so that it is neither fed nor disarmed by a fence that knows only some of the holders.
        fresh.ask("watchdog", Objects.toString(settings.watchdog(), ""));
        return fresh;
    }

    private void announce() {
        nextDeparture.getAndSet(new CompletableFuture<>()).complete(true);
    }

    /** A line is current only between its opening and its first failure, and whoever saw that has tried again. */
    private void replace(FenceLine dead) {
        synchronized (this) {
            if (!dead.equals(line)) {
                return;
            }
            hangUp();
            LOG.warn("The fence has died; starting another");
        }
        try {
            while (!isServed()) {
                Thread.sleep(RETRY_MILLIS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        announce();
    }

    private synchronized boolean isServed() {
        try {
            if (!closed && !spaces.isEmpty()) {
                connected();
            }
            return true;
        } catch (IOException e) {
            hangUp();
            return false;
        }
    }

    private void hangUp() {
        if (line != null) {
            line.close();
            line = null;
        }
    }

    /** The fence goes on for as long as anything is joined. */
    @Override
    public synchronized void close() {
        closed = true;
        hangUp();
    }
}

package dev.drover.agent.job;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.job.state.JobStore;
import dev.drover.agent.work.Gap;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Holds the logs of forgotten jobs to an age and a size. A job that still has its record keeps its log. */
final class KeptLogs {
    /** Each file counts as at least this much, which bounds their number. */
    private static final long LEAST_BYTES = 16 << 10;

    /** Bounds the memory of one pass over the files. */
    private static final int MOST_REMOVED_A_PASS = 50_000;

    private record Log(Path file, int owner, long bytes, FileTime ended) {}

    private interface Visitor {
        void visit(Log log) throws IOException;
    }

    private final JobStore store;
    private final long budget;
    private final AtomicLong used = new AtomicLong();

    /** With no budget, they may take a tenth of their disk. */
    KeptLogs(JobStore store, @Nullable Long budget) {
        this.store = store;
        long tenth = store.directory().toFile().getTotalSpace() / 10;
        this.budget = budget != null ? budget : tenth > 0 ? tenth : Long.MAX_VALUE;
    }

    /** Counts the files of a job that has just been forgotten. */
    void add(String name) throws IOException {
        for (Path file : store.logFiles(name)) {
            read(file).ifPresent(log -> used.addAndGet(log.bytes()));
        }
    }

    boolean isOverBudget() {
        return used.get() > budget;
    }

    /** Over the budget it frees a tenth of that, so that the next job does not set it off again. */
    void prune(Instant oldest) throws IOException {
        Map<Integer, Long> taken = new HashMap<>();
        forEach(log -> {
            if (log.ended().toInstant().isBefore(oldest)) {
                Files.deleteIfExists(log.file());
            } else {
                taken.merge(log.owner(), log.bytes(), Long::sum);
            }
        });
        if (sum(taken) > budget) {
            long share = share(taken.values(), budget - budget / 10);
            for (boolean more = true; more; ) {
                more = removeOldest(taken, share);
            }
        }
        used.set(sum(taken));
    }

    /** The most that any one user may keep, if those who have less keep all of theirs. */
    static long share(Collection<Long> taken, long room) {
        int users = taken.size();
        for (long bytes : taken.stream().sorted().toList()) {
            if (bytes > room / users) {
                return room / users;
            }
            room -= bytes;
            users--;
        }
        return Long.MAX_VALUE;
    }

    /** A log that is over the share by itself goes first, to spare the rest. Returns whether another pass is needed. */
    private boolean removeOldest(Map<Integer, Long> taken, long share) throws IOException {
        Comparator<Log> order =
                Comparator.comparing((Log log) -> log.bytes() <= share).thenComparing(Log::ended);
        PriorityQueue<Log> first = new PriorityQueue<>(order.reversed());
        forEach(log -> {
            if (taken.getOrDefault(log.owner(), 0L) > share && first.add(log) && first.size() > MOST_REMOVED_A_PASS) {
                first.remove();
            }
        });
        for (Log log : first.stream().sorted(order).toList()) {
            if (taken.getOrDefault(log.owner(), 0L) > share) {
                Files.deleteIfExists(log.file());
                taken.merge(log.owner(), -log.bytes(), Long::sum);
            }
        }
        return first.size() == MOST_REMOVED_A_PASS;
    }

    private static long sum(Map<Integer, Long> taken) {
        return taken.values().stream().mapToLong(Long::longValue).sum();
    }

    private void forEach(Visitor visitor) throws IOException {
        try (DirectoryStream<Path> files =
                Files.newDirectoryStream(store.directory().resolve("logs"))) {
            for (Path file : files) {
                String name = file.getFileName().toString().replaceFirst("\\.(log|job)$", "");
                Optional<Log> log = store.hasRecord(name) ? Optional.empty() : read(file);
                if (log.isPresent()) {
                    visitor.visit(log.get());
                }
            }
        } catch (DirectoryIteratorException e) {
            throw new IOException(e);
        }
    }

    private static Optional<Log> read(Path file) throws IOException {
        try {
            Map<String, Object> found = Files.readAttributes(file, "unix:uid,size,lastModifiedTime");
            long size = (Long) requireNonNull(found.get("size"));
            return Optional.of(new Log(
                    file,
                    (Integer) requireNonNull(found.get("uid")),
                    Math.max(LEAST_BYTES, size - Gap.after(file, 0, size).bytes()),
                    (FileTime) requireNonNull(found.get("lastModifiedTime"))));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }
}

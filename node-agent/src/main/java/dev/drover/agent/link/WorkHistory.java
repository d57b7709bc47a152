package dev.drover.agent.link;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.drover.agent.work.Directories;
import dev.drover.protocol.Json;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Running;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.job.JobSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What this host was ordered to start, and how its latest work ended. Only a database that was rewound needs it, so
 * nothing is synced, and nothing that goes wrong here stops any work.
 */
final class WorkHistory {
    private static final Logger LOG = LoggerFactory.getLogger(WorkHistory.class);

    /** Of each of the two files of ends: some 25,000 of them. */
    private static final long MOST_BYTES = 8 << 20;

    /** After a rewind, those of all running jobs are in memory at once. */
    private static final int LONGEST_SPEC = 32 << 10;

    private final Path started;
    private final Path ends;
    private final Path olderEnds;
    private long highestClaim;

    /** With what it takes to list the VM or the job again, if it can be. */
    record Started(
            Running work, @Nullable Blueprint vm, @Nullable JobSpec job) {}

    /** Claims are counted by the host's name, so each name has a directory of its own. */
    WorkHistory(Path directory) throws IOException {
        started = Files.createDirectories(directory.resolve("started"), Directories.OWNER_ONLY);
        ends = directory.resolve("ends.jsonl");
        olderEnds = directory.resolve("older-ends.jsonl");
        try (Stream<Path> files = Files.list(started)) {
            files.map(file -> file.getFileName().toString())
                    .filter(name -> name.matches("\\d{1,18}"))
                    .forEach(name -> raise(Long.parseLong(name)));
        }
        read(Files.exists(ends) ? ends : olderEnds, line -> {
            if (line instanceof Report report) {
                raise(report.attempt().claim());
            }
        });
        if (Files.exists(ends)) {
            // A power cut may have torn the last line.
            Files.writeString(ends, "\n", StandardOpenOption.APPEND);
        }
    }

    private synchronized void raise(long claim) {
        highestClaim = Math.max(highestClaim, claim);
    }

    synchronized long highestClaim() {
        return highestClaim;
    }

    /** Any other order is passed over. */
    void noteStart(Order order) {
        Attempt attempt = order.attempt();
        if (order instanceof Order.StartJob job) {
            note(new Started(
                    new Running(
                            attempt, job.owner(), job.spec().needs(), job.spec().queueName()),
                    null,
                    job.hosts().size() == 1
                                    && !attempt.workload().id().contains(".")
                                    && Json.write(job.spec()).length() <= LONGEST_SPEC
                            ? job.spec()
                            : null));
        } else if (order instanceof Order.StartVm start && start.owner() != null) {
            note(new Started(
                    new Running(attempt, start.owner(), start.vm().spec().needs(), null), start.vm(), null));
        } else if (order instanceof Order.ReceiveVm receive && receive.owner() != null) {
            note(new Started(
                    new Running(attempt, receive.owner(), receive.vm().spec().needs(), null), receive.vm(), null));
        }
    }

    private void note(Started start) {
        raise(start.work().attempt().claim());
        try {
            if (!Files.exists(fileOf(start.work().attempt()))) {
                Files.write(fileOf(start.work().attempt()), Json.bytes(start));
            }
        } catch (IOException e) {
            LOG.warn("Cannot note the start of {}: {}", start.work().attempt().workload(), e.toString());
        }
    }

    Optional<Started> startOf(Attempt attempt) {
        try {
            return Optional.of(Json.MAPPER.readValue(Files.readAllBytes(fileOf(attempt)), Started.class));
        } catch (IOException unrecorded) {
            return Optional.empty();
        }
    }

    /** Only the first report of an end is kept: a later one may be that of a runner that has forgotten it. */
    synchronized void noteEnd(Report ended) {
        if (ended instanceof Report.VmReport report) {
            startOf(report.attempt())
                    .ifPresent(start -> append(
                            new ToServer.VmSinceBackup(report, start.work().owner(), requireNonNull(start.vm()))));
        }
        if (fileOf(ended.attempt()).toFile().delete()) {
            append(ended);
        }
    }

    synchronized void noteDeletion(Report.VmDeleted deleted) {
        append(deleted);
    }

    private void append(ToServer line) {
        try {
            if (Files.exists(ends) && Files.size(ends) > MOST_BYTES) {
                Files.move(ends, olderEnds, StandardCopyOption.ATOMIC_MOVE);
            }
            Files.writeString(ends, Json.write(line) + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        } catch (IOException e) {
            LOG.warn("Cannot add to {}: {}", ends, e.toString());
        }
    }

    /** The last attempt here of each VM that has stopped and was not deleted. */
    synchronized Map<Workload, ToServer.VmSinceBackup> stoppedVms(LongPredicate claims) throws IOException {
        Map<Workload, ToServer.VmSinceBackup> found = new LinkedHashMap<>();
        readAll(line -> {
            if (line instanceof ToServer.VmSinceBackup vm
                    && claims.test(vm.report().attempt().claim())) {
                found.put(vm.report().attempt().workload(), vm);
            } else if (line instanceof Report.VmDeleted deleted) {
                found.remove(deleted.attempt().workload());
            }
        });
        return found;
    }

    /** Oldest first. */
    synchronized Map<Attempt, Report> endsOf(LongPredicate claims) throws IOException {
        Map<Attempt, Report> found = new LinkedHashMap<>();
        readAll(line -> {
            if (line instanceof Report report
                    && report.hasEnded()
                    && claims.test(report.attempt().claim())) {
                found.putIfAbsent(report.attempt(), report);
            }
        });
        return found;
    }

    private void readAll(Consumer<ToServer> reader) throws IOException {
        read(olderEnds, reader);
        read(ends, reader);
    }

    private static void read(Path file, Consumer<ToServer> reader) throws IOException {
        String text = Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
        text.lines().filter(line -> !line.isBlank()).forEach(line -> {
            try {
                reader.accept(Json.MAPPER.readValue(line, ToServer.class));
            } catch (IOException torn) {
                LOG.debug("Passed over a line of {}", file);
            }
        });
    }

    private Path fileOf(Attempt attempt) {
        return started.resolve(Long.toString(attempt.claim()));
    }
}

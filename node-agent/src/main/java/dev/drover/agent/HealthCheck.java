package dev.drover.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.host.KernelFiles;
import dev.drover.agent.work.Programs;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.HostFacts;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the site's check of this host again and again, and keeps its complaint. */
final class HealthCheck implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HealthCheck.class);
    private static final Duration FIRST_WAIT = Duration.ofSeconds(3);
    private static final int LONGEST_MESSAGE = 200;

    /** However much the check prints, this leaves only the end of it, and then a line with its status. */
    private static final String BOUNDED = "{ sh -c \"$0\" 2>&1; printf '\\n%s' $?; } | tail -c 4000";

    record Settings(@Nullable String command, Duration interval, Duration timeout) {}

    private final Settings settings;
    private final ScheduledExecutorService thread = Threads.serial("health");
    private final CountDownLatch checked = new CountDownLatch(1);
    private volatile @Nullable String fault;
    private volatile List<ProcessHandle> killed = List.of();
    private volatile @Nullable Process running;

    HealthCheck(Settings settings) {
        this.settings = settings;
    }

    /** Waits only a moment for the first result, since running jobs have news for the server. Until then the host takes no work. */
    void start() throws InterruptedException {
        String command = settings.command();
        if (command != null) {
            fault = HostFacts.NOT_YET_CHECKED;
            Threads.repeat(thread, Duration.ZERO, settings.interval(), () -> check(command));
            var unused = checked.await(FIRST_WAIT.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    @Nullable
    String fault() {
        return fault;
    }

    private void check(String command) {
        // A check that hangs in the kernel, as on a dead NFS server, must not be joined by another each time.
        if (killed.stream().anyMatch(HealthCheck::isStuck)) {
            return;
        }
        try {
            keep(run(command));
        } catch (IOException e) {
            keep("the health check cannot be started: " + e.getMessage());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        checked.countDown();
    }

    private static boolean isStuck(ProcessHandle process) {
        return process.isAlive()
                && KernelFiles.field(Path.of("/proc/" + process.pid() + "/status"), "State:")
                        .orElse("")
                        .startsWith("D");
    }

    /** Each new message costs a new link, so one that differs only in its numbers, such as a time, is not news. */
    private void keep(@Nullable String found) {
        if (!Objects.equals(withoutNumbers(found), withoutNumbers(fault))) {
            LOG.info("Health check: {}", requireNonNullElse(found, "passed"));
            fault = found;
        }
    }

    private static @Nullable String withoutNumbers(@Nullable String message) {
        return message == null ? null : message.replaceAll("\\d+", "0");
    }

    private @Nullable String run(String command) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder("/bin/sh", "-c", BOUNDED, command)
                .directory(new File("/"))
                .redirectInput(new File("/dev/null"))
                .redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.environment().clear();
        builder.environment().put("PATH", Programs.searchPath());
        Process process = builder.start();
        running = process;
        try (InputStream output = process.getInputStream()) {
            if (!process.waitFor(settings.timeout().toMillis(), TimeUnit.MILLISECONDS)) {
                return "the health check did not finish in "
                        + settings.timeout().toSeconds() + " s";
            }
            String said = new String(output.readAllBytes(), UTF_8);
            int end = said.lastIndexOf('\n') + 1;
            return said.substring(end).equals("0") ? null : message(said.substring(0, end), said.substring(end));
        } finally {
            kill(process);
        }
    }

    /** NHC, and checks written for Torque, begin their verdict with ERROR. */
    private static String message(String said, String status) {
        List<String> lines = said.lines()
                .map(line -> line.replaceAll("\\e\\[[\\d;]*m", "")
                        .replaceAll("[\\p{C}\\s]+", " ")
                        .strip())
                .filter(line -> !line.isEmpty())
                .toList();
        String line = lines.stream()
                .filter(each -> each.startsWith("ERROR"))
                .findFirst()
                .orElse(lines.isEmpty() ? "the health check exited with " + status : lines.get(lines.size() - 1));
        return line.codePoints()
                .limit(LONGEST_MESSAGE)
                .mapToObj(Character::toString)
                .collect(Collectors.joining());
    }

    private void kill(@Nullable Process process) {
        if (process != null && process.isAlive()) {
            killed = Stream.concat(Stream.of(process.toHandle()), process.descendants())
                    .toList();
            killed.forEach(ProcessHandle::destroyForcibly);
        }
    }

    @Override
    public void close() {
        thread.shutdownNow();
        kill(running);
    }
}

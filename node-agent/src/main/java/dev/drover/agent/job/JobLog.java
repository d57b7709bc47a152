package dev.drover.agent.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.host.Account;
import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.JobStore;
import dev.drover.agent.work.Libc;
import dev.drover.agent.work.LogFile;
import dev.drover.protocol.agent.Attempt;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A job's output: the log that the agent keeps, or the file that the spec names. */
record JobLog(JobStore store, Path supervisor, Attempt attempt, boolean stderr, BooleanSupplier ended)
        implements LogFile {
    private static final long OPEN_DEADLINE_SECONDS = 10;

    @Override
    public boolean complete() {
        return ended.getAsBoolean();
    }

    @Override
    public Optional<FileChannel> open() throws IOException {
        String name = JobStore.name(attempt);
        boolean complete = complete();
        Optional<JobRecord> record = store.find(name);
        String stream = stderr && record.filter(found -> found.has("stderr")).isPresent() ? "stderr" : "stdout";
        if (record.isPresent() && record.get().has(stream)) {
            // Until the job starts, the file holds whatever was there before.
            return record.get().has("started") ? openAsOwner(name, stream) : Optional.empty();
        }
        try {
            return Optional.of(FileChannel.open(store.directory().resolve(JobStore.log(name))));
        } catch (NoSuchFileException e) {
            if (complete && !store.hasRecord(name)) {
                throw new IOException(
                        "The host no longer keeps the output of job "
                                + attempt.workload().id()
                                + ". It was dropped for the agent's --log-space or --keep-logs, or the cluster's --keep-history."
                                + " Submit with --stdout FILE to keep a job's output yourself.",
                        e);
            }
            return Optional.empty();
        }
    }

    @Override
    public Optional<Path> kept() throws IOException {
        String name = JobStore.name(attempt);
        return store.find(name)
                        .filter(record -> record.has("stdout") || (stderr && record.has("stderr")))
                        .isPresent()
                ? Optional.empty()
                : Optional.of(store.directory().resolve(JobStore.log(name)));
    }

    /** A JVM cannot take on a user's rights, so the C program opens the file and we borrow its descriptor. */
    private Optional<FileChannel> openAsOwner(String name, String stream) throws IOException {
        Process opener = new ProcessBuilder(supervisor.toString(), "open", name, stream)
                .directory(store.directory().toFile())
                .redirectErrorStream(true)
                .start();
        CompletableFuture.delayedExecutor(OPEN_DEADLINE_SECONDS, TimeUnit.SECONDS, Runnable::run)
                .execute(opener.toHandle()::destroyForcibly);
        try {
            String answer = requireNonNullElse(opener.inputReader(UTF_8).readLine(), "its file system does not answer");
            if (answer.equals("-1")) {
                return Optional.empty();
            }
            if (!answer.matches("\\d+")) {
                throw new IOException(
                        "Cannot read the output of job " + attempt.workload().id() + ": " + answer + ".");
            }
            return Optional.of(reopen(Path.of("/proc/" + opener.pid() + "/fd/" + answer)));
        } finally {
            opener.destroyForcibly();
        }
    }

    /** NFS with root_squash refuses root, so root asks in the name of the file's owner. That holds for this thread alone. */
    private static FileChannel reopen(Path borrowed) throws IOException {
        if (!Account.current().isRoot()) {
            return FileChannel.open(borrowed);
        }
        int descriptor = Libc.open(borrowed, Libc.PATH_ONLY);
        try {
            Path own = Path.of("/proc/self/fd/" + descriptor);
            if (!Files.isReadable(own)) {
                Libc.C.setfsuid((Integer) Files.getAttribute(own, "unix:uid"));
            }
            return FileChannel.open(own);
        } finally {
            Libc.C.setfsuid(0);
            Libc.C.close(descriptor);
        }
    }
}

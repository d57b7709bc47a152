package dev.drover.agent.disk;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.host.MountedFileSystem;
import dev.drover.agent.work.Directories;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.HostFault;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.Finding;
import dev.drover.protocol.Texts;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CodingErrorAction;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A shared directory that may be unmounted, replaced or hung at any time. A random mark in it tells which directory it is.
 * Each host makes a mark only the first time that it meets the name, so an empty mount point never passes for the datastore.
 */
public final class Mount implements AutoCloseable {
    public static final String MARK = "drover-datastore";
    private static final Logger LOG = LoggerFactory.getLogger(Mount.class);
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(2);
    private static final Duration HUNG = Duration.ofSeconds(30);

    private record Look(long at, @Nullable String id, String trouble, boolean keepsLocksOfTheDead) {}

    private final Share share;
    private final Path met;
    private final ScheduledExecutorService watcher = Threads.serial("datastore");
    private final CountDownLatch lookedOnce = new CountDownLatch(1);
    private volatile Look last = new Look(System.nanoTime(), null, "", false);

    /** @param met exists once this host has seen the mark */
    Mount(Share share, Path met) {
        this.share = share;
        this.met = met;
    }

    /** Nothing tells of a change on a network file system, so this polls. */
    void watch() {
        Threads.repeat(watcher, Duration.ZERO, BETWEEN_LOOKS, this::look);
    }

    void awaitFirstLook() throws InterruptedException {
        if (!lookedOnce.await(BETWEEN_LOOKS.toMillis(), TimeUnit.MILLISECONDS)) {
            LOG.warn("The datastore {} does not answer", share.name());
        }
    }

    /** As last seen; it never waits. */
    public Optional<String> id() {
        return hangs() ? Optional.empty() : Optional.ofNullable(last.id());
    }

    /** As last seen; it never waits. */
    Optional<Finding> finding(Finding.Check check) {
        Look look = last;
        if (hangs() || !look.trouble().isEmpty()) {
            return Optional.of(check.fault(
                    "The datastore " + share.name() + " is not offered: "
                            + (hangs() ? share.path() + " does not answer" : look.trouble()) + ".",
                    "Mend that; the agent needs no restart."));
        }
        return look.keepsLocksOfTheDead()
                ? Optional.of(check.warning(
                        "The datastore " + share.name()
                                + " is on NFS 3 with locks, which outlive a dead host. Its VMs' disks must then be copied before they start elsewhere.",
                        "Mount it with version 4, or with nolock."))
                : Optional.empty();
    }

    /** Reads the mark afresh, and makes nothing. */
    public Datastore open(String cluster) throws IOException {
        try {
            if (hangs()) {
                throw new IOException(share.path() + " does not answer");
            }
            String id = readMark();
            return new Datastore(share.path().toRealPath().resolve(cluster), id, share.unsafeMigration());
        } catch (IOException e) {
            throw new HostFault(
                    "its datastore " + share.name() + " is out of reach",
                    "the datastore " + share.name() + " is out of reach: " + Failures.describe(e));
        }
    }

    private boolean hangs() {
        return System.nanoTime() - last.at() > HUNG.toNanos();
    }

    private void look() {
        try {
            if (Files.notExists(met)) {
                meet();
            }
            String id = readMark();
            if (!Files.isWritable(share.path())) {
                throw new AccessDeniedException(share.path().toString());
            }
            boolean fresh = !id.equals(last.id());
            if (fresh) {
                LOG.info("The datastore {} is {}, marked {}", share.name(), share.path(), id);
            }
            last = new Look(
                    System.nanoTime(),
                    id,
                    "",
                    fresh ? MountedFileSystem.of(share.path()).keepsLocksOfTheDead() : last.keepsLocksOfTheDead());
        } catch (IOException e) {
            String trouble = e instanceof AccessDeniedException
                    ? "the agent may not write in " + share.path()
                            + "; with root_squash, give it to the account that root is mapped to"
                    : Failures.describe(e);
            if (!trouble.equals(last.trouble())) {
                LOG.warn("The datastore {} is not offered: {}", share.name(), trouble);
            }
            last = new Look(System.nanoTime(), null, trouble, false);
        }
        lookedOnce.countDown();
    }

    private void meet() throws IOException {
        if (!Files.isDirectory(share.path())) {
            throw new IOException(share.path() + " is not a directory; mount it or make it");
        }
        Path mark = share.path().resolve(MARK);
        if (Files.notExists(mark)) {
            String id = UUID.randomUUID().toString();
            Path draft = mark.resolveSibling(MARK + "-" + id);
            try {
                Files.writeString(draft, id + "\n");
                Directories.publish(draft, mark);
            } finally {
                Files.deleteIfExists(draft);
            }
        }
        Files.createDirectories(requireNonNull(met.getParent()));
        AtomicFiles.write(met, new byte[0]);
    }

    private String readMark() throws IOException {
        Path mark = share.path().resolve(MARK);
        try (InputStream in = Files.newInputStream(mark)) {
            String id = Texts.decode(in.readNBytes(128), CodingErrorAction.REPLACE)
                    .strip()
                    .toLowerCase(Locale.ROOT);
            if (!id.matches("[0-9a-f-]{36}")) {
                throw new IOException(mark + " is damaged; restore it from a backup");
            }
            return id;
        } catch (NoSuchFileException e) {
            throw new IOException(
                    mark + " is missing; mount the directory, or if it is meant to start empty, remove " + met, e);
        }
    }

    @Override
    public void close() {
        watcher.shutdownNow();
    }
}

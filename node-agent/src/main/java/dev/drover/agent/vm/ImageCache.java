package dev.drover.agent.vm;

import dev.drover.agent.work.AtomicFiles;
import dev.drover.agent.work.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The images on this host, each named by its checksum and fetched once however many VMs wait for it. */
final class ImageCache implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ImageCache.class);

    /** With doubling pauses, enough to outlast a server's restart. */
    private static final int TRIES = 6;

    private final VmFiles files;
    private final ImageSource source;
    private final Timing timing;
    private final Map<String, Download> downloads = new HashMap<>();
    private final Map<Path, Instant> unusedSince = new HashMap<>();

    ImageCache(VmFiles files, ImageSource source, Timing timing) throws IOException {
        this.files = files;
        this.source = source;
        this.timing = timing;
        Directories.clear(files.images(), "*.part");
    }

    /** Returns once the image is here. The download goes on for the others if this caller is interrupted. */
    void fetch(Disk.Backing image) throws IOException, InterruptedException {
        Download download;
        synchronized (this) {
            if (Files.exists(files.image(image.sha256()))) {
                return;
            }
            downloads.values().removeIf(earlier -> earlier.done.isDone());
            download = downloads.computeIfAbsent(image.sha256(), sha256 -> new Download(image).start());
        }
        download.await();
    }

    /** Removes each image that every sweep has found unused for long enough. */
    synchronized void sweep(Supplier<Set<String>> used, Instant now) {
        try {
            Set<String> kept = used.get();
            List<Path> unused = Directories.list(files.images(), "?".repeat(64)).stream()
                    .filter(image -> !kept.contains(image.getFileName().toString()))
                    .toList();
            unusedSince.keySet().retainAll(unused);
            for (Path image : unused) {
                if (!now.isBefore(
                        unusedSince.computeIfAbsent(image, first -> now).plus(timing.unusedImage()))) {
                    Files.delete(image);
                    unusedSince.remove(image);
                }
            }
        } catch (IOException e) {
            LOG.warn("Cannot remove unused images: {}", Failures.describe(e));
        }
    }

    @Override
    public synchronized void close() {
        downloads.values().forEach(download -> download.giveUp("the agent is stopping"));
    }

    private final class Download {
        private final Disk.Backing image;
        private final CompletableFuture<Boolean> done = new CompletableFuture<>();
        private final AtomicLong progress = new AtomicLong();
        private final Thread thread = Threads.named("image-download").newThread(this::run);
        private volatile InputStream stream = InputStream.nullInputStream();

        Download(Disk.Backing image) {
            this.image = image;
        }

        Download start() {
            thread.start();
            return this;
        }

        void await() throws IOException, InterruptedException {
            while (true) {
                long before = progress.get();
                try {
                    done.get(timing.stall().toMillis(), TimeUnit.MILLISECONDS);
                    return;
                } catch (TimeoutException e) {
                    if (progress.get() == before) {
                        giveUp("no data came for " + timing.stall().toSeconds() + " s");
                    }
                } catch (ExecutionException e) {
                    throw new IOException("the image could not be fetched: " + Failures.describe(e), e);
                }
            }
        }

        /** Some streams heed only an interrupt and some only a close, which may itself wait for the read. */
        void giveUp(String why) {
            if (done.completeExceptionally(new IOException(why))) {
                thread.interrupt();
                Threads.start("image-download", () -> {
                    try {
                        stream.close();
                    } catch (IOException e) {
                        LOG.debug("Cannot close a download that was given up", e);
                    }
                });
            }
        }

        private void run() {
            try {
                Path draft = Files.createTempFile(files.images(), "", ".part");
                try {
                    if (!copyWithRetries(draft).equals(image.sha256())) {
                        throw new IOException("its bytes do not match its checksum; delete the image and add it again");
                    }
                    AtomicFiles.sync(draft);
                    AtomicFiles.move(draft, files.image(image.sha256()));
                } finally {
                    Files.deleteIfExists(draft);
                }
                done.complete(true);
            } catch (IOException | InterruptedException | NoSuchAlgorithmException | RuntimeException e) {
                done.completeExceptionally(e);
            }
        }

        private String copyWithRetries(Path draft) throws IOException, InterruptedException, NoSuchAlgorithmException {
            for (int tried = 1; ; tried++) {
                try {
                    return copy(draft);
                } catch (IOException e) {
                    if (tried == TRIES || done.isDone()) {
                        throw e;
                    }
                    LOG.warn("Fetching image {} again: {}", image.sha256(), Failures.describe(e));
                    Thread.sleep(timing.retry().toMillis() << (tried - 1));
                }
            }
        }

        /** Returns the checksum of what came, having read little more than the image should hold. */
        private String copy(Path draft) throws IOException, NoSuchAlgorithmException {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            long size = 0;
            try (InputStream in = source.open(image.sha256());
                    OutputStream out = Files.newOutputStream(draft)) {
                stream = in;
                byte[] buffer = new byte[1 << 16];
                for (int count; size <= image.sizeBytes() && (count = in.read(buffer)) >= 0; size += count) {
                    digest.update(buffer, 0, count);
                    out.write(buffer, 0, count);
                    progress.addAndGet(count);
                }
            }
            if (size < image.sizeBytes()) {
                throw new IOException("it ended after " + size + " of " + image.sizeBytes() + " bytes");
            }
            return HexFormat.of().formatHex(digest.digest());
        }
    }
}

package dev.drover.agent.disk;

import dev.drover.agent.work.Cluster;
import dev.drover.agent.work.Directories;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.Threads;
import dev.drover.agent.work.Timing;
import dev.drover.protocol.Sha256;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The images in datastores, each named by its checksum and fetched once however many of this host's VMs wait for it. */
public final class ImageCache implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ImageCache.class);

    /** With doubling pauses, enough to outlast a server's restart. */
    private static final int TRIES = 6;

    private final String draftPrefix;
    private final Cluster cluster;
    private final Timing timing;
    private final Map<Path, Download> downloads = new HashMap<>();

    /** The prefix is this run's alone, so that the drafts of a dead agent can be told apart. */
    public ImageCache(String draftPrefix, Cluster cluster, Timing timing) {
        this.draftPrefix = draftPrefix;
        this.cluster = cluster;
        this.timing = timing;
    }

    /** Returns once the image is there. The download goes on for the others if this caller is interrupted. */
    public void fetch(Datastore store, Disk.Image image) throws IOException, InterruptedException {
        if (Files.exists(store.image(image.sha256()))) {
            return;
        }
        Download download;
        synchronized (this) {
            downloads.values().removeIf(earlier -> earlier.done.isDone());
            download =
                    downloads.computeIfAbsent(store.image(image.sha256()), file -> new Download(store, image).start());
        }
        download.await();
    }

    @Override
    public synchronized void close() {
        downloads.values().forEach(download -> download.giveUp("the agent is stopping"));
    }

    private final class Download {
        private final Datastore store;
        private final Disk.Image image;
        private final CompletableFuture<Boolean> done = new CompletableFuture<>();
        private final AtomicLong progress = new AtomicLong();
        private final Thread thread = Threads.named("image-download").newThread(this::run);
        private volatile InputStream stream = InputStream.nullInputStream();

        Download(Datastore store, Disk.Image image) {
            this.store = store;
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

        private void download() throws IOException, InterruptedException {
            Files.createDirectories(store.images(), Directories.OWNER_ONLY);
            Path draft = Files.createTempFile(store.images(), draftPrefix, ".part");
            try {
                if (!copyWithRetries(draft).equals(image.sha256())) {
                    throw new IOException("its bytes do not match its checksum; delete the image and add it again");
                }
                Directories.publish(draft, store.image(image.sha256()));
            } finally {
                Files.deleteIfExists(draft);
            }
        }

        private void run() {
            try {
                // Another download may have ended since the caller looked.
                if (!Files.exists(store.image(image.sha256()))) {
                    download();
                }
                done.complete(true);
            } catch (IOException | InterruptedException | RuntimeException e) {
                done.completeExceptionally(e);
            }
        }

        private String copyWithRetries(Path draft) throws IOException, InterruptedException {
            for (int tried = 1; ; tried++) {
                try {
                    return copy(draft);
                } catch (IOException e) {
                    if (tried == TRIES || Failures.isFullDisk(e) || done.isDone()) {
                        throw e;
                    }
                    LOG.warn("Fetching image {} again: {}", image.sha256(), Failures.describe(e));
                    Thread.sleep(timing.retry().toMillis() << (tried - 1));
                }
            }
        }

        /** Returns the checksum of what came, having read little more than the image should hold. */
        private String copy(Path draft) throws IOException {
            MessageDigest digest = Sha256.digest();
            long size = 0;
            try (InputStream in = cluster.image(image.sha256());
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

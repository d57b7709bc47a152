package dev.drover.cli.image;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.Sha256;
import dev.drover.protocol.Sizes;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicInteger;

/** Saves an answer as a file, which gets its name only once it is whole and has been checked. */
public record Download(Invocation call, String name) {
    private static final int MOST_TRIES = 3;

    public interface Check {
        void require(Path whole) throws IOException;
    }

    /** Before any work is done for it. */
    public Download toNewFile() {
        Path file = call.environment().path(name);
        if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            throw Failure.failed(name + " exists already. Remove it, or give another name.");
        } else if (!Files.isWritable(requireNonNull(file.getParent()))) {
            throw Failure.failed(name + " cannot be written. Name a file in a directory of your own.");
        }
        return this;
    }

    public void of(Request request, Check check) throws IOException {
        Path file = call.environment().path(name);
        Path part = Files.createTempFile(requireNonNull(file.getParent()), ".drover-", ".part");
        part.toFile().deleteOnExit();
        try {
            fetch(request, part);
            check.require(part);
            AtomicFiles.sync(part);
            AtomicFiles.move(part, file);
        } finally {
            Files.deleteIfExists(part);
        }
    }

    /** If it breaks off because a server or an agent restarts, the host that has the file is away for a while. */
    private void fetch(Request request, Path part) {
        AtomicInteger tries = new AtomicInteger();
        Instant deadline = null;
        while (true) {
            try {
                call.client().stream(() -> request, body -> {
                    if (tries.incrementAndGet() > MOST_TRIES) {
                        throw Failure.failed("The download broke off " + MOST_TRIES + " times, so " + name
                                + " was not written. Try again.");
                    }
                    return copy(body, part);
                });
                return;
            } catch (Failure e) {
                deadline = requireNonNullElse(deadline, Instant.now().plus(request.patience()));
                if (tries.get() == 0
                        || !"host-unreachable".equals(e.code())
                        || Instant.now().isAfter(deadline)) {
                    throw e;
                }
                call.terminal().progress("Trying again: " + e.getMessage());
                Client.pause(Duration.ofSeconds(1));
            }
        }
    }

    private long copy(InputStream body, Path part) throws IOException {
        long done = 0;
        try (OutputStream out = Files.newOutputStream(part)) {
            byte[] buffer = new byte[1 << 20];
            for (int count; (count = body.readNBytes(buffer, 0, buffer.length)) > 0; done += count) {
                try {
                    out.write(buffer, 0, count);
                } catch (IOException e) {
                    throw Failure.failed(name + " cannot be written: " + Failure.describe(e) + ".");
                }
                call.terminal().progress("Downloaded " + Sizes.format(done));
            }
        }
        return done;
    }

    public static String sha256(InputStream bytes) throws IOException {
        try (DigestInputStream in = new DigestInputStream(bytes, Sha256.digest())) {
            in.transferTo(OutputStream.nullOutputStream());
            return HexFormat.of().formatHex(in.getMessageDigest().digest());
        }
    }
}

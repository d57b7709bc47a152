package dev.drover.cli.image;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.protocol.Sha256;
import dev.drover.protocol.Sizes;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;

/**
 * An image's bytes on their way to a server.
 *
 * @param what names them for people
 */
public record Upload(String what, Source source, long length, Terminal terminal, MessageDigest digest)
        implements Request.Body {
    /** The server hashes and syncs the whole file before it answers. */
    private static final Duration STORING = Duration.ofMinutes(10);

    public interface Source {
        InputStream open() throws IOException;
    }

    public static Upload of(String what, Source source, long length, Terminal terminal) {
        return new Upload(what, source, length, terminal, Sha256.digest());
    }

    public static Upload of(String what, Path file, Terminal terminal) throws IOException {
        return of(what, () -> Files.newInputStream(file), Files.size(file), terminal);
    }

    /** Gives the image, whose checksum the caller can hold against {@link #sent}. */
    public Document send(Client client, Request post) {
        // A refusal that comes in the middle of an upload looks like a broken connection, so try the token first.
        client.send(Request.get("images").query("limit", 1));
        return client.send(post.body(this).within(STORING, post.patience()));
    }

    /** Once only. */
    public String sent() {
        return HexFormat.of().formatHex(digest.digest());
    }

    @Override
    public String type() {
        return "application/octet-stream";
    }

    @Override
    public void writeTo(OutputStream out) throws IOException {
        try (InputStream in = source.open()) {
            digest.reset();
            byte[] buffer = new byte[1 << 20];
            for (long sent = 0; sent < length; ) {
                int count = in.readNBytes(buffer, 0, (int) Math.min(buffer.length, length - sent));
                sent += count;
                if (count == 0 || (sent == length && in.read() >= 0)) {
                    throw Failure.failed(what + " changed during the upload. Add it again when it is complete.");
                }
                out.write(buffer, 0, count);
                digest.update(buffer, 0, count);
                terminal.progress("Uploaded " + Sizes.format(sent) + " of " + Sizes.format(length) + " ("
                        + sent * 100 / length + "%)");
            }
        }
    }
}

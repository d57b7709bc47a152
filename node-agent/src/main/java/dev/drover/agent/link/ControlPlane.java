package dev.drover.agent.link;

import dev.drover.agent.job.transfer.ArchiveStore;
import dev.drover.protocol.Texts;
import dev.drover.protocol.agent.AgentProtocol;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * Where the servers are, and who this agent is to them.
 *
 * @param trust whom to believe. With it, every server is dialled over TLS, whatever its URL says
 * @param tokenFile holds the host's credential
 * @param replaces the id of an earlier agent of this host, which is gone for good
 */
public record ControlPlane(
        List<URI> urls,
        @Nullable SSLContext trust,
        Path tokenFile,
        String host,
        @Nullable String replaces,
        @Nullable PinnedAuthorities pinned) {
    /** For an agent that has not joined, and so has nobody to dial. */
    public static final ControlPlane NONE = new ControlPlane(List.of(), null, Path.of("/dev/null"), "", null, null);

    static final Duration CONNECT_DEADLINE = Duration.ofSeconds(5);

    private static final Duration STALL_DEADLINE = Duration.ofSeconds(30);

    private static final Duration BUSY_PATIENCE = Duration.ofMinutes(1);

    URI link(URI url) {
        return socket(url, AgentProtocol.linkPath(host));
    }

    URI socket(URI url, String path) {
        return URI.create(base(url).replaceFirst("^http", "ws") + path);
    }

    String base(URI url) {
        return base(url, trust);
    }

    static String base(URI url, @Nullable SSLContext trust) {
        return url.toString().replaceFirst("/+$", "").replaceFirst("^http:", trust == null ? "http:" : "https:");
    }

    /** The header's value. The file is read for each call, so a new token needs no restart. */
    public String authorization() throws IOException {
        String token;
        try {
            token = Texts.readStripped(tokenFile);
        } catch (IOException e) {
            throw new IOException("Cannot read the host's credential in " + tokenFile + ". " + howToJoinAgain(), e);
        }
        if (!token.matches("[!-~]+")) {
            throw new IOException(tokenFile + " does not hold a credential. " + howToJoinAgain());
        }
        return "Bearer " + token;
    }

    String whyRefused() {
        return "the server refuses the credential of " + host
                + ". It was revoked or replaced, or the cluster was restored from a backup that is older. "
                + howToJoinAgain();
    }

    String howToJoinAgain() {
        return "Run 'drover host invite " + host
                + "' and start the agent with that token, or for a local cluster run 'drover up'.";
    }

    /** A route's bytes, from the first server that has them. A read fails if that server stalls, or breaks off. */
    public InputStream download(String path) throws IOException {
        long deadline = System.nanoTime() + BUSY_PATIENCE.toNanos();
        while (true) {
            List<String> faults = new ArrayList<>();
            boolean busy = false;
            boolean refused = true;
            for (URI url : urls) {
                try {
                    return download(url, path);
                } catch (IOException e) {
                    faults.add(url + ": " + e.getMessage());
                    busy |= e instanceof BusyException;
                    refused &= e instanceof ArchiveStore.RefusedException;
                }
            }
            if (!busy || System.nanoTime() - deadline > 0) {
                throw refused
                        ? new ArchiveStore.RefusedException(String.join("; ", faults))
                        : new IOException(String.join("; ", faults));
            }
            try {
                Thread.sleep(1000);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("the download was called off");
            }
        }
    }

    /** A server asks its database whether this host may have an image, and that may be away for a moment. */
    private static final class BusyException extends IOException {
        BusyException(String message) {
            super(message);
        }
    }

    private InputStream download(URI url, String path) throws IOException {
        // Unlike java.net.http, this has a deadline for each read of a body.
        HttpURLConnection request =
                (HttpURLConnection) URI.create(base(url) + path).toURL().openConnection();
        if (trust != null && request instanceof HttpsURLConnection secure) {
            secure.setSSLSocketFactory(trust.getSocketFactory());
        }
        request.setConnectTimeout((int) CONNECT_DEADLINE.toMillis());
        request.setReadTimeout((int) STALL_DEADLINE.toMillis());
        request.setInstanceFollowRedirects(false);
        request.setRequestProperty("Authorization", authorization());
        int status = request.getResponseCode();
        if (status != HttpURLConnection.HTTP_OK) {
            request.disconnect();
            String fault = "the server answered HTTP " + status + " for " + path;
            if (status == 429 || status == 503) {
                throw new BusyException(fault);
            }
            // A proxy's 502 or 504 says nothing about the request.
            throw status / 100 == 5 ? new IOException(fault) : new ArchiveStore.RefusedException(fault);
        }
        return new WholeBody(request.getInputStream(), request.getContentLengthLong());
    }
}

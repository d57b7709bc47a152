package dev.drover.agent.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.protocol.agent.AgentProtocol;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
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
 * @param trust whom to believe over TLS; when absent, those whom the system does
 * @param replaces the id of an earlier agent of this host, which is gone for good
 */
public record ControlPlane(
        List<URI> urls,
        @Nullable SSLContext trust,
        Path tokenFile,
        String host,
        @Nullable String replaces) {
    static final Duration CONNECT_DEADLINE = Duration.ofSeconds(5);

    private static final Duration STALL_DEADLINE = Duration.ofSeconds(30);

    URI link(URI url) {
        return URI.create(base(url).replaceFirst("^http", "ws") + AgentProtocol.linkPath(host));
    }

    private static String base(URI url) {
        return url.toString().replaceFirst("/+$", "");
    }

    /** The header's value. The file is read for each call, so a new token needs no restart. */
    public String authorization() throws IOException {
        String token;
        try {
            token = new String(Files.readAllBytes(tokenFile), UTF_8)
                    .replace("\uFEFF", "")
                    .strip();
        } catch (IOException e) {
            throw new IOException(
                    "Cannot read the token file " + tokenFile
                            + ". Give --token-file a copy of the server's agent.token.",
                    e);
        }
        if (!token.matches("[!-~]+")) {
            throw new IOException(
                    tokenFile + " does not hold a token. Give --token-file a copy of the server's agent.token.");
        }
        return "Bearer " + token;
    }

    String whyRefused() {
        return "the server refuses the token in " + tokenFile;
    }

    /** An image's bytes, from the first server that has them. A read fails if that server stalls. */
    public InputStream image(String sha256) throws IOException {
        List<String> faults = new ArrayList<>();
        for (URI url : urls) {
            try {
                return image(url, sha256);
            } catch (IOException e) {
                faults.add(url + ": " + e.getMessage());
            }
        }
        throw new IOException(String.join("; ", faults));
    }

    private InputStream image(URI url, String sha256) throws IOException {
        // Unlike java.net.http, this has a deadline for each read of a body.
        HttpURLConnection request = (HttpURLConnection) URI.create(base(url) + AgentProtocol.imagePath(host, sha256))
                .toURL()
                .openConnection();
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
            throw new IOException("the server answered HTTP " + status + " for image " + sha256);
        }
        return request.getInputStream();
    }
}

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
import org.jspecify.annotations.Nullable;

/**
 * Where the server is, and who this agent is to it.
 *
 * @param replaces the id of an earlier agent of this host, which is gone for good
 */
public record ControlPlane(
        URI url, Path tokenFile, String host, @Nullable String replaces) {
    static final Duration CONNECT_DEADLINE = Duration.ofSeconds(5);

    private static final Duration STALL_DEADLINE = Duration.ofSeconds(30);

    URI link() {
        return URI.create(base().replaceFirst("^http", "ws") + AgentProtocol.linkPath(host));
    }

    private String base() {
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

    /** An image's bytes. A read fails if the server stalls. */
    public InputStream image(String sha256) throws IOException {
        // Unlike java.net.http, this has a deadline for each read of a body.
        HttpURLConnection request = (HttpURLConnection) URI.create(base() + AgentProtocol.imagePath(host, sha256))
                .toURL()
                .openConnection();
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

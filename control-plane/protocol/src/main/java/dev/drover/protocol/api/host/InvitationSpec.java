package dev.drover.protocol.api.host;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An invitation to make.
 *
 * @param host the one name that it is for, whose credential it may replace; by default, any name that is free
 * @param hosts how many may join with it: one by default
 * @param lifetimeSeconds an hour by default
 * @param servers the URLs for the hosts to dial; by default, those of the live servers
 */
public record InvitationSpec(
        @Nullable String host,
        @Nullable Integer hosts,
        @Nullable Long lifetimeSeconds,
        @Nullable List<String> servers) {
    public static final int MOST_HOSTS = 100_000;
    private static final int MOST_SERVERS = 32;

    public InvitationSpec checked() {
        Checks.range("hosts", hosts, 1, MOST_HOSTS);
        Checks.range("lifetimeSeconds", lifetimeSeconds, 1, Duration.ofDays(365).toSeconds());
        if (host != null) {
            Checks.label("host", host);
            Checks.require(
                    places() == 1,
                    "An invitation that names a host is for that one alone.",
                    "Leave out the name, or the number of hosts.");
        }
        if (servers != null) {
            Checks.texts("servers", servers);
            Checks.range("The number of servers", servers.size(), 1, MOST_SERVERS);
            servers.forEach(server -> url("The server", server));
        }
        return this;
    }

    /** A server's URL, without a final slash. */
    public static URI url(String what, String text) {
        try {
            URI url = new URI(text.strip().replaceFirst("/+$", ""));
            if (url.toString().matches("https?://[^?#,@]{1,300}") && url.getHost() != null && url.getPort() <= 65_535) {
                return url;
            }
        } catch (URISyntaxException e) {
            // Refused below, like any other text that is no server's URL.
        }
        throw Refusal.invalid(
                        what + " '" + Checks.shortened(text) + "' is not an HTTP URL.",
                        "Write one like https://head.example.org:7420.")
                .exception();
    }

    public int places() {
        return hosts == null ? 1 : hosts;
    }

    public Duration lifetime() {
        return lifetimeSeconds == null ? Duration.ofHours(1) : Duration.ofSeconds(lifetimeSeconds);
    }
}

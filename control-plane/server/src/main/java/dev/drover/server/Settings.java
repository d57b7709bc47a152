package dev.drover.server;

import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.CannotStartException;
import dev.drover.server.auth.Identity;
import dev.drover.server.notice.Notifier;
import dev.drover.server.oidc.ProviderSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A server's flags, once checked.
 * @param address at which others reach it
 * @param bind on which it listens
 *
 * @param tls the API is served over TLS, as it always is on an address that is not loopback
 * @param siteIdentity the site's own certificate; without one, the cluster's authority issues it
 */
record Settings(
        String address,
        String bind,
        int port,
        int clusterPort,
        boolean tls,
        @Nullable Identity siteIdentity,
        @Nullable String wakeCommand,
        @Nullable String fenceCommand,
        Notifier.Channels channels,
        @Nullable ProviderSettings provider) {
    private static final Pattern LOCAL = Pattern.compile("(?i)127[.\\d]+|localhost(\\.localdomain)?|.*\\.localhost");

    /** What to do to the database before serving, which no other server may be using. */
    enum Repair {
        REBUILD_CATALOG,
        ONLY_SERVER,
        RESTORE,
        /** The same on a host's word, which the other servers do not stand in the way of. */
        RESTORE_UNASKED
    }

    /** Refuses an address or a port that cannot be had, before anything is made. */
    static Settings checked(
            String address,
            @Nullable String bind,
            int port,
            int clusterPort,
            boolean tlsAsked,
            @Nullable Identity siteIdentity,
            @Nullable String wakeCommand,
            @Nullable String fenceCommand,
            Notifier.Channels channels,
            @Nullable ProviderSettings provider) {
        if (address.contains(":") || address.matches("[0.]*")) {
            throw new CannotStartException(
                    "--address is " + address + ", but it is what the others dial.",
                    "Give one name or IPv4 address. To listen on every address, add --bind 0.0.0.0.");
        }
        String listening = requireNonNullElse(bind, address);
        InetAddress resolved;
        try {
            resolved = InetAddress.getAllByName(listening)[0];
            new ServerSocket(0, 1, resolved).close();
        } catch (IOException e) {
            throw new CannotStartException(
                    "'" + listening + "' is not an address of this machine.",
                    "Give --address the name or IP address at which the others reach it, and --bind one of its own if that differs.");
        }
        boolean local = LOCAL.matcher(address).matches();
        if (bind == null && resolved.isLoopbackAddress() && !local) {
            throw new CannotStartException(
                    "'" + address + "' resolves to " + resolved.getHostAddress()
                            + " on this machine, where no other can reach it.",
                    "Add --bind 0.0.0.0, or correct its line in /etc/hosts.");
        }
        for (int wanted : new int[] {port, clusterPort}) {
            try {
                new ServerSocket(wanted, 1, resolved).close();
            } catch (IOException e) {
                throw portTaken(wanted);
            }
        }
        return new Settings(
                address,
                listening,
                port,
                clusterPort,
                tlsAsked || siteIdentity != null || !local || !resolved.isLoopbackAddress(),
                siteIdentity,
                wakeCommand,
                fenceCommand,
                channels,
                provider);
    }

    static CannotStartException portTaken(int port) {
        return new CannotStartException(
                "Port " + port + " is in use, or not allowed.", "Stop what is using it, or choose another.");
    }

    String url() {
        return (tls ? "https://" : "http://") + address + ":" + port;
    }
}

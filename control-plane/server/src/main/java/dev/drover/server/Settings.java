package dev.drover.server;

import dev.drover.persistence.CannotStartException;
import dev.drover.server.auth.Identity;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.jspecify.annotations.Nullable;

/**
 * A server's flags, once checked.
 *
 * @param tls the API is served over TLS, as it always is on an address that is not loopback
 * @param siteIdentity the site's own certificate; without one, the cluster's authority issues it
 */
record Settings(
        String address,
        int port,
        int clusterPort,
        boolean tls,
        @Nullable Identity siteIdentity,
        @Nullable String wakeCommand,
        @Nullable String fenceCommand) {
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
            int port,
            int clusterPort,
            boolean tlsAsked,
            @Nullable Identity siteIdentity,
            @Nullable String wakeCommand,
            @Nullable String fenceCommand) {
        InetAddress resolved;
        try {
            resolved = InetAddress.getAllByName(address)[0];
            new ServerSocket(0, 1, resolved).close();
        } catch (IOException e) {
            throw new CannotStartException(
                    "'" + address + "' is not an address of this machine.",
                    "Give --address the name or IP address at which the others reach it.");
        }
        if (resolved.isAnyLocalAddress() || address.contains(":")) {
            throw new CannotStartException(
                    "--address is " + address + ", but it is also what the other servers dial.",
                    "Give one name or IPv4 address of this machine.");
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
                port,
                clusterPort,
                tlsAsked || siteIdentity != null || !resolved.isLoopbackAddress(),
                siteIdentity,
                wakeCommand,
                fenceCommand);
    }

    static CannotStartException portTaken(int port) {
        return new CannotStartException(
                "Port " + port + " is in use, or not allowed.", "Stop what is using it, or choose another.");
    }

    String url() {
        return (tls ? "https://" : "http://") + address + ":" + port;
    }
}

package dev.drover.agent;

import static dev.drover.agent.Flags.require;
import static java.util.Objects.requireNonNull;

import dev.drover.agent.link.ControlPlane;
import dev.drover.protocol.Trust;
import dev.drover.protocol.api.Checks;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say where the servers are, and who this host is to them. */
final class LinkOptions {
    @Option(
            names = "--server",
            paramLabel = "URL",
            required = true,
            split = ",",
            description = "The servers to dial, in turn.")
    List<URI> servers = new ArrayList<>();

    @Option(
            names = "--ca-file",
            paramLabel = "FILE",
            description = "Trust only this authority: a copy of a server's ca.pem (default: the system's).")
    @Nullable
    Path caFile;

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            required = true,
            description = "A copy of the server's agent.token.")
    @Nullable
    Path tokenFile;

    @Option(names = "--name", paramLabel = "NAME", description = "This host's name (default: its host name).")
    @Nullable
    String name;

    @Option(
            names = "--replace",
            paramLabel = "AGENT-ID",
            description = "Take the host's name from an earlier agent that is gone for good. Its work is called lost.")
    @Nullable
    String replaces;

    ControlPlane controlPlane() throws IOException {
        require(!servers.isEmpty(), "--server names no server.", "Give at least one URL.");
        for (URI url : servers) {
            require(
                    url.toString().matches("https?://[^?#]+") && url.getHost() != null && url.getPort() <= 65_535,
                    "--server " + url + " is not an HTTP URL.",
                    "Write one like http://127.0.0.1:7420.");
        }
        String host = Checks.label(
                "--name",
                name != null
                        ? name
                        : Files.readString(Path.of("/proc/sys/kernel/hostname")).strip());
        return new ControlPlane(
                List.copyOf(servers),
                caFile == null ? null : Trust.only(caFile),
                requireNonNull(tokenFile),
                host,
                replaces);
    }
}

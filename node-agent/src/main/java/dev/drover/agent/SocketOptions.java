package dev.drover.agent;

import static dev.drover.agent.Flags.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.agent.user.SocketFile;
import dev.drover.protocol.agent.AgentProtocol;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flag that says where this host's users reach the agent. */
final class SocketOptions {
    private static final Set<String> WORDS = Set.of("auto", "private", "off");

    @Option(
            names = "--socket",
            paramLabel = "auto|private|off|PATH",
            description = "Where Unix users get their tokens (default: auto, which is " + AgentProtocol.SOCKET
                    + " if that can be had, and else a private path under /tmp).")
    String place = "auto";

    void check() {
        require(
                WORDS.contains(place)
                        || (place.startsWith("/")
                                && !place.endsWith("/")
                                && place.getBytes(UTF_8).length <= SocketFile.LONGEST_PATH),
                "--socket is not the absolute path of a file, or is too long.",
                "Give one of up to " + SocketFile.LONGEST_PATH + " bytes, or auto, private or off.");
    }

    @Nullable
    SocketFile open(Path state) throws IOException {
        return switch (place) {
            case "off" -> null;
            case "auto" -> SocketFile.preferring(Path.of(AgentProtocol.SOCKET), state);
            case "private" -> SocketFile.ofItsOwn(state);
            default -> SocketFile.at(Path.of(place));
        };
    }
}

package dev.drover.agent.network;

import dev.drover.agent.work.HostFault;
import dev.drover.agent.work.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Runs nft, ip and the like, whose failure is the host's and never a VM's. */
final class NetworkTools {
    private static final Duration DEADLINE = Duration.ofSeconds(30);

    private NetworkTools() {}

    /** All of the rules take effect at once, or none does. */
    static void nft(String rules) throws IOException, InterruptedException {
        // By lines, since one argument holds only 128 KiB. nft joins them with blanks.
        run(Stream.concat(Stream.of("nft"), rules.lines().map(line -> line + "\n"))
                .toList());
    }

    static void removeTable(String familyAndName) throws IOException, InterruptedException {
        nft("add table " + familyAndName + "\ndelete table " + familyAndName);
    }

    /** No word has a blank, since interfaces' names have none. */
    static String ip(String words) throws IOException, InterruptedException {
        return run(List.of(("ip " + words).split(" ", -1)));
    }

    static String run(List<String> command) throws IOException, InterruptedException {
        Optional<Path> program = Programs.find(command.get(0));
        Programs.Result result = program.isEmpty()
                ? new Programs.Result(127, "it is not installed")
                : Programs.run(
                        Stream.concat(
                                        Stream.of(program.get().toString()),
                                        command.stream().skip(1))
                                .toList(),
                        Map.of(),
                        DEADLINE);
        if (result.exitCode() != 0) {
            throw new HostFault(
                    "it cannot set up guests' networks",
                    "its network cannot be set up, as " + command.get(0) + " failed: " + result.output());
        }
        return result.output();
    }
}

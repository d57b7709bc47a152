package dev.drover.agent.load;

import dev.drover.agent.host.KernelFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** When someone last used this host's keyboard, by devices' access times. No device is ever opened. */
public final class Console {
    private static final Logger LOG = LoggerFactory.getLogger(Console.class);
    private static final Pattern TERMINAL = Pattern.compile("console|tty(S|USB)?\\d+");
    private static final Pattern PSEUDO_TERMINAL = Pattern.compile("\\d+");
    private static final Pattern INPUT = Pattern.compile("mice|(mouse|event)\\d+");

    private final Path dev;
    private final List<Path> chosen;
    private final List<Path> terminals;

    /** With none chosen, it watches every terminal and input device. */
    public Console(List<Path> chosen) {
        this(Path.of("/dev"), chosen);
    }

    Console(Path dev, List<Path> chosen) {
        this.dev = dev;
        this.chosen = chosen;
        terminals = devices(dev, TERMINAL).toList();
        chosen.stream()
                .filter(device -> !Files.exists(device))
                .forEach(device -> LOG.warn("The console device {} is not there; it counts once it is", device));
    }

    /** Empty on a host with no such device. */
    Optional<Duration> idle(Instant now) {
        Stream<Path> watched = chosen.isEmpty()
                ? Stream.of(
                                terminals.stream(),
                                devices(dev.resolve("pts"), PSEUDO_TERMINAL),
                                devices(dev.resolve("input"), INPUT))
                        .flatMap(Function.identity())
                : chosen.stream();
        return watched.flatMap(Console::accessed)
                .max(Comparator.naturalOrder())
                .map(last -> last.isAfter(now) ? Duration.ZERO : Duration.between(last, now));
    }

    private static Stream<Path> devices(Path directory, Pattern names) {
        return KernelFiles.list(directory).stream()
                .filter(names.asMatchPredicate())
                .map(directory::resolve);
    }

    private static Stream<Instant> accessed(Path device) {
        try {
            return Stream.of(Files.readAttributes(device, BasicFileAttributes.class)
                    .lastAccessTime()
                    .toInstant());
        } catch (IOException e) {
            return Stream.empty();
        }
    }
}

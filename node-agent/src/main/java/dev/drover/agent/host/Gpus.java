package dev.drover.agent.host;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.work.Programs;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.Resources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A host's GPUs, as its flags give them, or else as NVIDIA's driver does. At boot that may load after the agent has started. */
public final class Gpus {
    private static final Logger LOG = LoggerFactory.getLogger(Gpus.class);
    private static final String NVIDIA_MAJOR = "195:";
    private static final Pattern NODE = Pattern.compile("nvidia\\d{1,3}");
    private static final Pattern SHORT_NAME = Pattern.compile("\\b[a-z]{1,2}\\d+[a-z]?\\b");
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    /** One GPU. Its character device is written as MAJOR:MINOR. */
    public record Card(@Nullable String type, @Nullable String device) {}

    /**
     * What the flags say.
     *
     * @param types each card's, or empty
     * @param devices likewise
     */
    public record Given(
            @Nullable Integer count,
            List<String> types,
            List<String> devices,
            @Nullable Double capability) {}

    /**
     * The cards at one moment.
     *
     * @param all in the order of their numbers, which is that of the PCI bus
     * @param offered how many of the first ones are for jobs
     */
    public record Cards(List<Card> all, int offered) {
        /** Types count only if every card has one, since the ledger then chooses the type of each. */
        public Map<String, Long> counts() {
            Map<String, Long> counts = new TreeMap<>(Map.of(Resources.GPUS, (long) offered));
            if (all.stream().limit(offered).allMatch(card -> card.type() != null)) {
                all.stream()
                        .limit(offered)
                        .forEach(card -> counts.merge(Resources.GPU_TYPE + card.type(), 1L, Long::sum));
            }
            return counts;
        }

        /** Throws {@link IllegalStateException} if too few are free. */
        public List<Integer> choose(Resources needs, Set<Integer> busy) {
            SortedSet<Integer> chosen = new TreeSet<>();
            Predicate<Integer> free = gpu -> !busy.contains(gpu) && !chosen.contains(gpu);
            needs.typedGpus()
                    .forEach((name, count) -> chosen.addAll(take(
                            count,
                            name,
                            free.and(gpu -> name.equals(
                                    Resources.GPU_TYPE + all.get(gpu).type())))));
            chosen.addAll(take(Math.max(0, needs.gpus() - chosen.size()), "GPUs", free));
            return List.copyOf(chosen);
        }

        private List<Integer> take(long count, String what, Predicate<Integer> fits) {
            List<Integer> found = IntStream.range(0, offered)
                    .boxed()
                    .filter(fits)
                    .limit(count)
                    .toList();
            if (found.size() < count) {
                throw new IllegalStateException(
                        "it needs " + count + " of the host's " + what + ", which has " + found.size() + " free");
            }
            return found;
        }

        /** The devices of all other cards. A host that offers none leaves them alone. */
        public List<String> devicesOtherThan(List<Integer> own) {
            return IntStream.range(0, offered == 0 ? 0 : all.size())
                    .filter(gpu -> !own.contains(gpu))
                    .mapToObj(gpu -> all.get(gpu).device())
                    .filter(Objects::nonNull)
                    .toList();
        }
    }

    private final Path root;
    private final Given given;
    private List<String> addresses = List.of();
    private List<Card> ofDriver = List.of();
    private volatile @Nullable Double learntCapability;

    /** @param root where /dev and /proc are */
    public Gpus(Path root, Given given) {
        this.root = root;
        this.given = given;
    }

    public Cards cards() {
        List<Card> found = given.devices().isEmpty()
                ? detected()
                : given.devices().stream().map(device -> new Card(null, device)).toList();
        int offered = requireNonNullElse(given.count(), found.size());
        List<Card> all = new ArrayList<>();
        for (int gpu = 0; gpu < Math.max(offered, found.size()); gpu++) {
            Card card = gpu < found.size() ? found.get(gpu) : new Card(null, null);
            all.add(gpu < given.types().size() ? new Card(given.types().get(gpu), card.device()) : card);
        }
        return new Cards(all, offered);
    }

    /** The lowest among the cards. */
    public @Nullable Double capability() {
        return given.capability() != null ? given.capability() : learntCapability;
    }

    /** The driver lists a card from when it loads, and makes its node only at the first use. A card's file is slow to read. */
    private synchronized List<Card> detected() {
        Path driver = root.resolve("proc/driver/nvidia/gpus");
        List<String> listed = KernelFiles.list(driver).stream().sorted().toList();
        if (!listed.equals(addresses)) {
            addresses = listed;
            ofDriver = listed.stream()
                    .map(address -> driver.resolve(address).resolve("information"))
                    .map(file -> new Card(
                            KernelFiles.field(file, "Model:").map(Gpus::typeOf).orElse(null),
                            KernelFiles.field(file, "Device Minor:")
                                    .filter(minor -> minor.matches("\\d+"))
                                    .map(NVIDIA_MAJOR::concat)
                                    .orElse(null)))
                    .toList();
            Threads.start("gpus", this::learnCapability);
        }
        return !ofDriver.isEmpty()
                ? ofDriver
                : KernelFiles.list(root.resolve("dev")).stream()
                        .filter(NODE.asMatchPredicate())
                        .map(node -> Integer.valueOf(node.substring("nvidia".length())))
                        .sorted()
                        .map(minor -> new Card(null, NVIDIA_MAJOR + minor))
                        .toList();
    }

    /** Such as a100 for "NVIDIA A100-SXM4-40GB", and rtx3090 for "NVIDIA GeForce RTX 3090". */
    static @Nullable String typeOf(String model) {
        String words = model.toLowerCase(Locale.ROOT);
        Matcher name = SHORT_NAME.matcher(words);
        String type = name.find()
                ? name.group()
                : words.replaceAll("nvidia|geforce|quadro|tesla|generation|unknown|[^a-z0-9]", "");
        return type.isEmpty() ? null : type.substring(0, Math.min(type.length(), 64));
    }

    private void learnCapability() {
        try {
            List<String> each = Programs.run(
                            List.of("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"), PATIENCE)
                    .output()
                    .lines()
                    .toList();
            learntCapability = each.stream().allMatch(line -> line.matches("\\d+\\.\\d+"))
                    ? each.stream().map(Double::valueOf).min(Double::compare).orElse(null)
                    : null;
        } catch (IOException | InterruptedException e) {
            LOG.info("The GPUs' compute capability is unknown: {}", e.getMessage());
        }
    }

    /** As MAJOR:MINOR. Empty unless it is a character device. */
    public static Optional<String> deviceOf(Path node) throws IOException {
        if (!Files.exists(node) || ((int) Files.getAttribute(node, "unix:mode") & 0170000) != 0020000) {
            return Optional.empty();
        }
        long number = (long) Files.getAttribute(node, "unix:rdev");
        return Optional.of(((number >> 8) & 0xfff) + ":" + ((number & 0xff) | ((number >> 12) & 0xfff00)));
    }
}

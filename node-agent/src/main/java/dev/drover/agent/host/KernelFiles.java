package dev.drover.agent.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Reads /proc and /sys, where any file may vanish at any moment, and a name may be any bytes. */
public final class KernelFiles {
    private static final int USUAL_SIZE = 512;

    private KernelFiles() {}

    /** Empty if it is gone, or may not be read. */
    public static Optional<String> read(Path file) {
        // Thousands are read for one sample, and the JDK's own ways take 8 KiB for each.
        try (InputStream in = new FileInputStream(file.toFile())) {
            byte[] bytes = new byte[USUAL_SIZE];
            int length = 0;
            while ((length += in.readNBytes(bytes, length, bytes.length - length)) == bytes.length) {
                bytes = Arrays.copyOf(bytes, 4 * length);
            }
            return Optional.of(new String(bytes, 0, length, UTF_8));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** The rest of the first line that begins so. */
    public static Optional<String> field(Path file, String start) {
        return read(file)
                .flatMap(text ->
                        text.lines().filter(line -> line.startsWith(start)).findFirst())
                .map(line -> line.substring(start.length()).strip());
    }

    /** A field like {@code VmHWM: 1024 kB}. */
    public static Optional<Long> bytes(Path file, String start) {
        return field(file, start).map(size -> 1024 * Long.parseLong(size.replace(" kB", "")));
    }

    /** The names in a directory; none if it is gone. */
    public static List<String> list(Path directory) {
        String[] names = directory.toFile().list();
        return names == null ? List.of() : List.of(names);
    }

    /** The pids that a file lists; none if it is gone. */
    public static List<Long> pids(Path file) {
        List<Long> pids = new ArrayList<>();
        for (String word : read(file).orElse("").replace('\n', ' ').split(" ", -1)) {
            if (isPid(word)) {
                pids.add(Long.valueOf(word));
            }
        }
        return pids;
    }

    public static boolean isPid(String word) {
        return !word.isEmpty() && word.length() < 10 && word.chars().allMatch(c -> c >= '0' && c <= '9');
    }
}

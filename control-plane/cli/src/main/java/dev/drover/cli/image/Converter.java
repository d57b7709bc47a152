package dev.drover.cli.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Environment;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.api.Checks;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns other hypervisors' disks into qcow2, in a directory that goes when it is closed. It happens on the user's machine, so that
 * no server reads such a file, and never as root.
 */
public final class Converter implements AutoCloseable {
    /** Just below those of guests. No account has it. */
    private static final int UID_FOR_ROOT = 1_899_999_999;

    private static final Map<String, String> FORMATS =
            Map.of("KDMV", "vmdk", "vhdxfile", "vhdx", "conectix", "vpc", "<<< ", "vdi");

    private static final int VHD_TYPE_AT = 60;
    private static final String DIFFERENCING = "\0\0\0\4";
    private static final Pattern EXTENT =
            Pattern.compile("\"length\": (\\d{1,18}),.*\"data\": true,.*\"offset\": (\\d{1,18})");

    private final Terminal terminal;
    private final Path directory;
    private final boolean root;
    private final Thread onExit = new Thread(this::clear);
    private volatile @Nullable Process running;
    private int files;

    public Converter(Environment environment, Terminal terminal) throws IOException {
        this.terminal = terminal;
        // Not /tmp, which is often memory.
        directory = Files.createTempDirectory(
                environment.path(requireNonNullElse(environment.get("TMPDIR"), "/var/tmp")), "drover-");
        Runtime.getRuntime().addShutdownHook(onExit);
        root = Files.getAttribute(directory, "unix:uid").equals(0);
        if (root) {
            Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx--x--x"));
        }
    }

    public static boolean isForeign(Path disk) throws IOException {
        String start = start(disk);
        return Vmdk.isDescriptor(start) || format(start).isPresent();
    }

    /** It can only be that of a file in the same directory. */
    public static boolean isPlainName(String name) {
        return name.matches("[^/\\\\:\\p{C}]{1,255}") && !name.matches("\\.\\.?");
    }

    /** A file of the user's own, which may describe others beside it. */
    public Path convert(String what, Path disk) throws IOException {
        String start = start(disk);
        if (!Vmdk.isDescriptor(start)) {
            return convertOwn(what, take(disk));
        }
        StringBuilder descriptor = new StringBuilder(
                "# Disk DescriptorFile\nversion=1\nCID=fffffffe\nparentCID=ffffffff\ncreateType=\"twoGbMaxExtentFlat\"\n");
        for (Vmdk.Extent extent : Vmdk.extents(what, start)) {
            Path data = disk.resolveSibling(extent.file());
            if (!Files.isRegularFile(data, LinkOption.NOFOLLOW_LINKS)) {
                throw Failure.failed(what + " has its data in " + Checks.shortened(extent.file())
                        + ", which is not a file beside it. Copy that too.");
            } else if (extent.type().equals("SPARSE")) {
                Vmdk.requireWhole(extent.file(), start(data));
            } else if (Files.size(data) / 512 < extent.offset() + extent.sectors()) {
                throw Failure.failed(extent.file() + " is shorter than " + what + " says. Copy it again.");
            }
            Path taken = take(data);
            if (extent.type().equals("SPARSE")) {
                requireAllOfIt(extent.file(), taken, "vmdk");
            }
            descriptor.append(extent.line(taken.getFileName().toString()));
        }
        return run(what, Files.writeString(newFile(), descriptor), "vmdk");
    }

    /** One that {@link #newFile} gave, and that must hold all of its disk. What is qcow2 or raw already stays as it is. */
    public Path convertOwn(String what, Path disk) throws IOException {
        String start = start(disk);
        if (Vmdk.isSparse(start) || Vmdk.isDescriptor(start)) {
            Vmdk.requireWhole(what, start);
        }
        if (start.startsWith("conectix") && start.startsWith(DIFFERENCING, VHD_TYPE_AT)) {
            throw Failure.failed(what
                    + " holds only the changes since a checkpoint. Merge the VM's checkpoints, and export it again.");
        }
        Optional<String> format = format(start);
        if (format.isEmpty()) {
            return disk;
        }
        requireAllOfIt(what, disk, format.get());
        return run(what, disk, format.get());
    }

    public Path newFile() throws IOException {
        Path file = Files.createFile(directory.resolve("disk" + files++), AtomicFiles.PRIVATE);
        return root ? Files.setAttribute(file, "unix:uid", UID_FOR_ROOT) : file;
    }

    /** The account that converts for root cannot read root's files. */
    private Path take(Path file) throws IOException {
        if (!root) {
            return Files.createSymbolicLink(directory.resolve("disk" + files++), file.toAbsolutePath());
        }
        Path copy = newFile();
        try (OutputStream out = Files.newOutputStream(copy)) {
            Files.copy(file, out);
        }
        return copy;
    }

    /** qemu-img reads zeros beyond a file's end, and says nothing. */
    private void requireAllOfIt(String what, Path disk, String format) throws IOException {
        Process map =
                qemuImg("map", "--output=json", "-f", format, disk.getFileName().toString());
        try (Stream<String> extents = map.inputReader(UTF_8).lines()) {
            long end = extents.map(EXTENT::matcher)
                    .filter(Matcher::find)
                    .mapToLong(extent -> Long.parseLong(extent.group(1)) + Long.parseLong(extent.group(2)))
                    .max()
                    .orElse(0);
            if (end > Files.size(disk)) {
                throw Failure.failed(what + " is cut short: it has " + Files.size(disk) + " of at least " + end
                        + " bytes. Copy it again.");
            }
        }
    }

    private Path run(String what, Path disk, String format) throws IOException {
        terminal.progress("Converting " + what);
        Path converted = newFile();
        Process process = qemuImg(
                "convert",
                "-f",
                format,
                "-O",
                "qcow2",
                disk.getFileName().toString(),
                converted.getFileName().toString());
        String said = new String(process.getInputStream().readNBytes(4096), UTF_8)
                .strip()
                .replace('\n', ' ');
        if (process.onExit().join().exitValue() != 0) {
            throw Failure.failed(what + " cannot be converted: " + said
                    + (said.contains("No space")
                            ? ". Make room in " + directory.getParent() + ", or name another place in TMPDIR."
                            : ". Copy or export it again."));
        }
        Files.delete(disk);
        return converted;
    }

    private Process qemuImg(String... arguments) throws IOException {
        List<String> command = new ArrayList<>(
                root
                        ? List.of(
                                "setpriv",
                                "--reuid=" + UID_FOR_ROOT,
                                "--regid=" + UID_FOR_ROOT,
                                "--clear-groups",
                                "--no-new-privs")
                        : List.of());
        command.addAll(List.of(
                "sh",
                "-c",
                "command -v qemu-img >/dev/null || { echo qemu-img is not installed, and is in the package qemu-utils; exit 1; }; exec qemu-img \"$@\"",
                "sh"));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .start();
        running = process;
        return process;
    }

    private static Optional<String> format(String start) {
        return FORMATS.entrySet().stream()
                .filter(known -> start.startsWith(known.getKey()))
                .map(Map.Entry::getValue)
                .findAny();
    }

    private static String start(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(Vmdk.MOST_TEXT_BYTES), StandardCharsets.ISO_8859_1);
        }
    }

    private void clear() {
        Optional.ofNullable(running).ifPresent(Process::destroyForcibly);
        for (File file : requireNonNullElse(directory.toFile().listFiles(), new File[0])) {
            file.delete();
        }
        directory.toFile().delete();
    }

    @Override
    public void close() {
        clear();
        Runtime.getRuntime().removeShutdownHook(onExit);
    }
}

package dev.drover.cli.ovf;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.cli.client.Document;
import dev.drover.cli.image.Upload;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.Checks;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarFile;
import org.jspecify.annotations.Nullable;

/** The files of an OVA, or those beside an OVF. Only plain files count, so that no link leads out of it. */
public final class Appliance implements AutoCloseable {
    private static final Pattern CHECKSUM =
            Pattern.compile("(?m)^\\W*+SHA-?(1|256|512) ?\\((.+)\\) ?= ?(\\p{XDigit}+)\\s*$");

    private final String what;
    private final @Nullable TarFile archive;
    private final Map<String, Upload.Source> files = new TreeMap<>();
    private final String descriptor;

    /** {@code what} names it for people. */
    public Appliance(String what, Path file) throws IOException {
        this.what = what;
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw Failure.failed(what + " is not a file that can be read. Name an OVA or an OVF.");
        } else if (isDescriptor(file.toString())) {
            archive = null;
            descriptor = file.getFileName().toString();
            try (Stream<Path> beside = Files.list(file.toAbsolutePath().getParent())) {
                beside.filter(each -> Files.isRegularFile(each, LinkOption.NOFOLLOW_LINKS))
                        .forEach(each -> files.put(each.getFileName().toString(), () -> Files.newInputStream(each)));
            }
            return;
        }
        TarFile tar = open(what, file);
        archive = tar;
        tar.getEntries().stream()
                .filter(entry -> entry.isFile() && !entry.isLink() && !entry.isSymbolicLink())
                .forEach(
                        entry -> files.put(entry.getName().replaceFirst("^\\./", ""), () -> tar.getInputStream(entry)));
        // macOS adds a file of its own for each, whose name begins so.
        descriptor = files.keySet().stream()
                .filter(name -> isDescriptor(name) && !name.startsWith("._"))
                .findFirst()
                .orElse("");
    }

    private static TarFile open(String what, Path file) {
        try {
            return new TarFile(file, "UTF-8");
        } catch (IOException | IllegalArgumentException e) {
            throw Failure.failed(what + " is not a whole OVA, which is a tar archive (" + e.getMessage()
                    + "). Fetch or unpack it again.");
        }
    }

    private static boolean isDescriptor(String name) {
        return name.toLowerCase(Locale.ROOT).endsWith(".ovf");
    }

    public Ovf describe() throws IOException {
        if (descriptor.isEmpty()) {
            throw Failure.failed(what + " holds no OVF. For a single disk, use 'drover image add'.");
        }
        Ovf ovf = Ovf.read(small(descriptor));
        ovf.spec().list("disks", Document.class).stream()
                .filter(disk -> disk.has("image"))
                .forEach(disk -> source(disk.text("image")));
        return ovf;
    }

    /** It is held against the manifest, if that lists it. */
    public void extract(String name, boolean compressed, Path to) throws IOException {
        String manifest = descriptor.replaceFirst("\\.\\w+$", ".mf");
        Optional<MatchResult> listed = CHECKSUM.matcher(
                        files.containsKey(manifest) ? new String(small(manifest), UTF_8) : "")
                .results()
                .filter(line -> line.group(2).equals(name))
                .findFirst();
        MessageDigest digest = digest("SHA-" + listed.map(line -> line.group(1)).orElse("256"));
        try (InputStream packed = new DigestInputStream(source(name).open(), digest);
                OutputStream out = Files.newOutputStream(to)) {
            (compressed ? new GZIPInputStream(packed, 1 << 16) : packed).transferTo(out);
            packed.transferTo(OutputStream.nullOutputStream());
        }
        if (listed.isPresent()
                && !HexFormat.of()
                        .formatHex(digest.digest())
                        .equalsIgnoreCase(listed.get().group(3))) {
            throw Failure.failed(
                    name + " does not have the checksum that " + manifest + " gives. Fetch " + what + " again.");
        }
    }

    private static MessageDigest digest(String algorithm) {
        try {
            return MessageDigest.getInstance(algorithm);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    private byte[] small(String name) throws IOException {
        try (InputStream in = source(name).open()) {
            byte[] bytes = in.readNBytes(Ovf.MOST_BYTES + 1);
            if (bytes.length > Ovf.MOST_BYTES) {
                throw Failure.failed(name + " is over " + Sizes.format(Ovf.MOST_BYTES) + ". Export the VM again.");
            }
            return bytes;
        }
    }

    private Upload.Source source(String name) {
        Upload.Source source = files.get(name);
        if (source == null) {
            throw Failure.failed(
                    what + " lacks the file " + Checks.shortened(name) + ". Export the VM with its disks.");
        }
        return source;
    }

    @Override
    public void close() throws IOException {
        if (archive != null) {
            archive.close();
        }
    }
}

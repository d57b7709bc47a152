package dev.drover.cli.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.terminal.Failure;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Pattern;

/** What a VMDK says of other files. qemu-img would open whatever it names, so it is shown only what has been read here. */
final class Vmdk {
    static final int MOST_TEXT_BYTES = 1 << 20;

    private static final Pattern EXTENT = Pattern.compile(
            "(?m)^\\s*+(?:RW|RDONLY|NOACCESS)\\s++(\\d{1,15})\\s++(\\w++)(?:[ \\t]++\"([^\"\\n]*+)\"(?:[ \\t]++(\\d{1,15}))?)?");
    private static final String DESCRIPTOR = "# Disk DescriptorFile";
    private static final int CAPACITY_AT = 12;

    /** One of the files that hold a disk's sectors. */
    record Extent(long sectors, String type, String file, long offset) {
        String line(String name) {
            return "RW %s %s \"%s\"%s\n".formatted(sectors, type, name, type.equals("FLAT") ? " " + offset : "");
        }
    }

    private Vmdk() {}

    static boolean isSparse(String start) {
        return start.startsWith("KDMV");
    }

    static boolean isDescriptor(String start) {
        return start.startsWith(DESCRIPTOR) || start.startsWith("\u00ef\u00bb\u00bf" + DESCRIPTOR);
    }

    /** Of a sparse file's first bytes, as Latin-1. One with no capacity is only a descriptor in disguise. */
    static void requireWhole(String what, String start) {
        if (!isSparse(start) || start.length() < 512 || start.startsWith("\0".repeat(Long.BYTES), CAPACITY_AT)) {
            throw Failure.failed(what + " is not a VMDK that holds its own data. Export the VM as an OVA.");
        }
        requireNoParent(what, start);
    }

    static List<Extent> extents(String what, String descriptor) {
        requireNoParent(what, descriptor);
        List<Extent> extents = EXTENT.matcher(descriptor)
                .results()
                .map(line -> new Extent(
                        Long.parseLong(line.group(1)),
                        line.group(2).equals("VMFS") ? "FLAT" : line.group(2),
                        new String(requireNonNullElse(line.group(3), "").getBytes(StandardCharsets.ISO_8859_1), UTF_8),
                        Long.parseLong(requireNonNullElse(line.group(4), "0"))))
                .toList();
        if (extents.isEmpty()
                || !extents.stream()
                        .allMatch(extent ->
                                extent.type().matches("FLAT|SPARSE") && Converter.isPlainName(extent.file()))) {
            throw Failure.failed(
                    what
                            + " names no data, or some that is not in a flat or sparse file beside it. Export the VM as an OVA.");
        }
        return extents;
    }

    private static void requireNoParent(String what, String text) {
        if (text.contains("parentFileNameHint")) {
            throw Failure.failed(
                    what
                            + " holds only the changes since a snapshot. Consolidate the VM's snapshots, or export it as an OVA.");
        }
    }
}

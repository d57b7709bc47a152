package dev.drover.server.image;

import dev.drover.protocol.Refusal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;

/** What an image's first bytes say it is. Anything that is not qcow2 or an ISO is raw, unless it is plainly something else. */
public record ImageHeader(String format, long virtualSizeBytes) {
    static final int BYTES = 33 << 10;

    private static final int SECTOR = 512;
    private static final int TAR_MAGIC_AT = 257;
    private static final int ISO_MAGIC_AT = 32769;
    private static final String BY_THE_CLI = "drover image add converts it.";

    private static final String QCOW_MAGIC = "514649fb";
    private static final int EXTERNAL_DATA_FILE = 1 << 2;
    private static final String CONVERT = "Convert it with: qemu-img convert -O qcow2 FILE NEW.qcow2";
    private static final String UNPACK = "Unpack it first.";

    private record Foreign(String magic, String what, String remedy) {}

    private static final List<Foreign> FOREIGN = List.of(
            new Foreign("4b444d56", "a VMDK", BY_THE_CLI),
            new Foreign("23204469736b2044", "a VMDK's descriptor", BY_THE_CLI),
            new Foreign("7668647866696c65", "a VHDX", BY_THE_CLI),
            new Foreign("636f6e6563746978", "a VHD", CONVERT),
            new Foreign("3c3c3c20", "a VDI", CONVERT),
            new Foreign("1f8b08", "compressed with gzip", UNPACK),
            new Foreign("fd377a585a00", "compressed with xz", UNPACK),
            new Foreign("28b52ffd", "compressed with zstd", UNPACK),
            new Foreign("504b0304", "a zip archive", UNPACK));

    public static ImageHeader read(byte[] start, long sizeBytes) {
        String magic = HexFormat.of().formatHex(start, 0, Math.min(start.length, 8));
        for (Foreign foreign : FOREIGN) {
            refuseIf(
                    magic.startsWith(foreign.magic()),
                    "The image is " + foreign.what() + ", not qcow2 or raw.",
                    foreign.remedy());
        }
        refuseIf(
                has(start, TAR_MAGIC_AT, "ustar"),
                "The image is a tar archive, such as an OVA.",
                "Use drover vm import, or unpack it first.");
        refuseIf(
                start.length < SECTOR,
                "The image is only " + sizeBytes + " bytes, less than one sector.",
                "Give a qcow2 or raw disk image.");
        return magic.startsWith(QCOW_MAGIC)
                ? qcow2(ByteBuffer.wrap(start))
                : new ImageHeader(
                        has(start, ISO_MAGIC_AT, "CD001") || has(start, ISO_MAGIC_AT, "BEA01") ? "iso" : "raw",
                        sizeBytes);
    }

    private static boolean has(byte[] start, int offset, String magic) {
        return new String(start, StandardCharsets.ISO_8859_1).startsWith(magic, offset);
    }

    /** An image that names another file would let a guest read that file on its host. */
    private static ImageHeader qcow2(ByteBuffer header) {
        int version = header.getInt(4);
        refuseIf(version != 2 && version != 3, "The image is qcow version " + version + ", not qcow2.", CONVERT);
        refuseIf(header.getLong(8) != 0, "The image names a backing file.", CONVERT);
        refuseIf(
                version == 3 && (header.getLong(72) & EXTERNAL_DATA_FILE) != 0,
                "The image names an external data file.",
                CONVERT);
        refuseIf(header.getInt(32) != 0, "The image is encrypted.", "Decrypt it with qemu-img convert.");
        refuseIf(header.getLong(24) <= 0, "The image's disk has no size.", "Check it with qemu-img check.");
        return new ImageHeader("qcow2", header.getLong(24));
    }

    private static void refuseIf(boolean fault, String cause, String remedy) {
        if (fault) {
            throw Refusal.invalid(cause, remedy).exception();
        }
    }
}

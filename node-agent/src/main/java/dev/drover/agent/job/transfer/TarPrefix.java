package dev.drover.agent.job.transfer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** The first files of an archive that a supervisor packed. It put the job's streams first, and then the smallest. */
final class TarPrefix {
    private static final int BLOCK = 512;
    private static final int SIZE_AT = 124;
    private static final int SIZE_DIGITS = 11;
    private static final int TYPE_AT = 156;

    /** The types of header that only describe the next one, such as its long name. */
    private static final String PREAMBLES = "LKxg";

    private TarPrefix() {}

    /**
     * Writes an archive of the files in the first half of the source, or else of its first file alone. Returns false if
     * that would leave none out. The target may be the source.
     */
    static boolean halve(Path source, Path target) throws IOException {
        try (FileChannel in = FileChannel.open(source)) {
            long length = cut(in);
            if (length == 0) {
                return false;
            }
            Files.deleteIfExists(target);
            try (FileChannel out = FileChannel.open(target, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
                for (long copied = 0; copied < length; ) {
                    copied += in.transferTo(copied, length - copied, out);
                }
                out.write(ByteBuffer.allocate(2 * BLOCK));
            }
            return true;
        }
    }

    private static long cut(FileChannel archive) throws IOException {
        long half = archive.size() / 2;
        long cut = 0;
        boolean startsFile = true;
        ByteBuffer header = ByteBuffer.allocate(BLOCK);
        for (long at = 0; archive.read(header.clear(), at) == BLOCK && (cut == 0 || at <= half); ) {
            String size = new String(header.array(), SIZE_AT, SIZE_DIGITS, StandardCharsets.ISO_8859_1);
            if (!size.matches("[0-7]+")) {
                break;
            }
            cut = startsFile ? at : cut;
            startsFile = PREAMBLES.indexOf(header.get(TYPE_AT)) < 0;
            at += BLOCK + (Long.parseLong(size, 8) + BLOCK - 1) / BLOCK * BLOCK;
        }
        return cut;
    }
}

package dev.drover.server.image;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;

/** Reads where a qcow2 file says that its data is. QEMU takes what lies beyond the file's end for zeros. */
final class Qcow2Tables {
    private static final int MAGIC = 0x514649fb;
    private static final long OFFSET = 0x00ff_ffff_ffff_fe00L;
    private static final long COMPRESSED = 1L << 62;
    private static final long ALL_ZERO = 1;
    private static final long SUBCLUSTERS = 1 << 4;
    private static final int MOST_TABLES = 4 << 20;

    private Qcow2Tables() {}

    /** False for any other kind of file. It reads no more than the file's size, whatever the tables say. */
    static boolean isCutShort(Path file) throws IOException {
        try (FileChannel in = FileChannel.open(file)) {
            ByteBuffer header = read(in, 0, 80);
            int bits = header.getInt(20);
            int tables = header.getInt(36);
            if (header.getInt(0) != MAGIC
                    || bits < 9
                    || bits > 21
                    || (header.getInt(4) == 3 && (header.getLong(72) & SUBCLUSTERS) != 0)) {
                return false;
            } else if (tables < 0 || tables > MOST_TABLES || (header.getLong(40) & OFFSET) + 8L * tables > in.size()) {
                return true;
            }
            long unread = in.size();
            for (ByteBuffer top = read(in, header.getLong(40) & OFFSET, 8 * tables); top.hasRemaining(); ) {
                long table = top.getLong() & OFFSET;
                if (table != 0) {
                    unread -= 1 << bits;
                    if (unread < 0
                            || table >= in.size()
                            || reachesBeyond(read(in, table, 1 << bits), bits, in.size())) {
                        return true;
                    }
                }
            }
            return false;
        }
    }

    private static boolean reachesBeyond(ByteBuffer table, int clusterBits, long size) {
        while (table.hasRemaining()) {
            long entry = table.getLong();
            long start = (entry & COMPRESSED) != 0
                    ? entry & ((1L << (70 - clusterBits)) - 1)
                    : (entry & ALL_ZERO) != 0 ? 0 : entry & OFFSET;
            if (start >= size) {
                return true;
            }
        }
        return false;
    }

    private static ByteBuffer read(FileChannel in, long offset, int length) throws IOException {
        return ByteBuffer.wrap(
                Arrays.copyOf(Channels.newInputStream(in.position(offset)).readNBytes(length), length));
    }
}

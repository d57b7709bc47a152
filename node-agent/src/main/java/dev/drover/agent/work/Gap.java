package dev.drover.agent.work;

import java.io.IOException;
import java.nio.file.Path;

/** The part of a long log that was dropped. It is a hole in the file, so the rest keeps its offsets. */
public record Gap(long from, long to) {
    /** No shorter log has one. */
    private static final long LEAST_SIZE = 512 << 10;

    private static final int SEEK_DATA = 3;
    private static final int SEEK_HOLE = 4;
    private static final int WRITE_ONLY = 1;
    private static final int PUNCH_HOLE_KEEP_SIZE = 3;

    /** The first that reaches past the offset. With none, it is the empty one at the end. */
    public static Gap after(Path log, long offset, long size) throws IOException {
        if (size < LEAST_SIZE || offset >= size) {
            return new Gap(size, size);
        }
        int descriptor = Libc.open(log, 0);
        try {
            long from = Libc.C.lseek(descriptor, offset, SEEK_HOLE);
            long to = from < 0 || from >= size ? -1 : Libc.C.lseek(descriptor, from, SEEK_DATA);
            return new Gap(from < 0 ? size : Math.min(from, size), to < 0 ? size : Math.min(to, size));
        } finally {
            Libc.C.close(descriptor);
        }
    }

    public long bytes() {
        return to - from;
    }

    /** Leaves the start and the end of a log that something else appends to. False if its file system cannot do that. */
    public boolean punch(Path log) throws IOException {
        int descriptor = Libc.open(log, WRITE_ONLY);
        try {
            return Libc.C.fallocate(descriptor, PUNCH_HOLE_KEEP_SIZE, from, bytes()) == 0;
        } finally {
            Libc.C.close(descriptor);
        }
    }
}

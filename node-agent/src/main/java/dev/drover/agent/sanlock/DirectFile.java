package dev.drover.agent.sanlock;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.LastErrorException;
import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;

/** The system calls on one file or block device. Any of them may hang for ever. */
final class DirectFile {
    private static final int PAGE = 4096;
    private static final int BUFFER = 1 << 20;
    private static final int TYPE = 0xF000;
    private static final int REGULAR = 0x8000;
    private static final int BLOCK = 0x6000;

    private final int descriptor;

    private DirectFile(int descriptor) {
        this.descriptor = descriptor;
    }

    static DirectFile open(Path path) throws IOException {
        // Merely opening some character devices has effects, so look first.
        isDevice(path);
        try {
            return new DirectFile(Libc.C.open(
                    (path + "\0").getBytes(UTF_8), Libc.READ_WRITE | Libc.DIRECT | Libc.SYNC | Libc.CLOSE_ON_EXEC));
        } catch (LastErrorException e) {
            if (e.getErrorCode() == Libc.EINVAL) {
                throw new IOException("its file system has no direct I/O", e);
            }
            throw e;
        }
    }

    static Disk.Shape shape(Path path) throws IOException {
        if (!Files.exists(path)) {
            return new Disk.Shape(0, sectorBytes(directoryOf(path), "unix:dev"), true);
        }
        if (!isDevice(path)) {
            return new Disk.Shape(Files.size(path), sectorBytes(path, "unix:dev"), true);
        }
        DirectFile device = open(path);
        try {
            return new Disk.Shape(
                    Libc.C.lseek(device.descriptor, 0, Libc.SEEK_END), sectorBytes(path, "unix:rdev"), false);
        } finally {
            device.close();
        }
    }

    static void create(Path path) throws IOException {
        if (Files.exists(path)) {
            return;
        }
        Path directory = directoryOf(path);
        if (directory.toRealPath().startsWith("/dev")) {
            throw new IOException("there is no such device");
        }
        try {
            Files.createFile(path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-rw----")));
        } catch (FileAlreadyExistsException e) {
            // Another area of the same file is being formatted.
            return;
        }
        try (FileChannel entries = FileChannel.open(directory)) {
            entries.force(true);
        }
    }

    byte[] read(long offset, int sectorBytes, int sectors, int keep) {
        byte[] kept = new byte[sectors * keep];
        int atOnce = Math.min(sectors, BUFFER / sectorBytes);
        try (Memory memory = new Memory((long) atOnce * sectorBytes + PAGE)) {
            Pointer buffer = memory.align(PAGE);
            ByteBuffer view = buffer.getByteBuffer(0, (long) atOnce * sectorBytes);
            int done = 0;
            while (done < sectors) {
                long wanted = (long) Math.min(atOnce, sectors - done) * sectorBytes;
                long got = Libc.C.pread(descriptor, buffer, wanted, offset + (long) done * sectorBytes);
                for (int i = 0; i < got / sectorBytes; i++) {
                    view.get(i * sectorBytes, kept, done++ * keep, keep);
                }
                if (got < wanted) {
                    return Arrays.copyOf(kept, done * keep);
                }
            }
            return kept;
        }
    }

    void write(long offset, byte[] bytes) throws IOException {
        try (Memory memory = new Memory((long) bytes.length + PAGE)) {
            Pointer buffer = memory.align(PAGE);
            buffer.write(0, bytes, 0, bytes.length);
            if (Libc.C.pwrite(descriptor, buffer, bytes.length, offset) != bytes.length) {
                throw new IOException("only a part was written");
            }
        }
    }

    void close() {
        Libc.C.close(descriptor);
    }

    private static Path directoryOf(Path path) throws IOException {
        Path directory = path.toAbsolutePath().getParent();
        if (directory == null || !Files.isDirectory(directory)) {
            throw new IOException("there is no directory " + directory);
        }
        return directory;
    }

    private static boolean isDevice(Path path) throws IOException {
        int type = (int) Files.getAttribute(path, "unix:mode") & TYPE;
        if (type != REGULAR && type != BLOCK) {
            throw new IOException("it is neither a file nor a block device");
        }
        return type == BLOCK;
    }

    /** A partition has its disk's. A file system with no device of its own, such as NFS, takes 512. */
    private static int sectorBytes(Path path, String attribute) throws IOException {
        long device = (long) Files.getAttribute(path, attribute);
        long major = (device >> 8) & 0xFFF;
        long minor = (device & 0xFF) | ((device >> 12) & 0xFFFFFF00L);
        for (String queue : List.of("queue", "../queue")) {
            Path size = Path.of("/sys/dev/block/" + major + ":" + minor, queue, "logical_block_size");
            if (Files.exists(size)) {
                return Integer.parseInt(Files.readString(size).strip());
            }
        }
        return 512;
    }
}

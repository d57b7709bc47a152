package dev.drover.it.rig;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jna.Library;
import com.sun.jna.Native;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** One host's way to a shared file, which can fail or stall while the other hosts' do not. It is a FUSE mount of that one file. */
public final class StoragePath implements AutoCloseable {
    private static final Libc LIBC = Native.load("c", Libc.class);
    private static final int HEADER = 40;
    private static final int LARGEST_WRITE = 128 << 10;
    private static final int EIO = 5;
    private static final int ENOSYS = 38;

    private final Path mountPoint;
    private final FileChannel file;
    private final int device;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private volatile boolean failing;
    private volatile CompletableFuture<Void> flowing = CompletableFuture.completedFuture(null);

    private interface Libc extends Library {
        int open(String path, int flags);

        long read(int fd, byte[] into, long length);

        long write(int fd, byte[] from, long length);

        int close(int fd);

        int mount(String source, String target, String type, long flags, String options);

        int umount2(String target, int flags);
    }

    public StoragePath(Path shared, Path mountPoint) throws IOException {
        this.mountPoint = Files.createFile(mountPoint);
        file = FileChannel.open(shared, StandardOpenOption.READ, StandardOpenOption.WRITE);
        device = LIBC.open("/dev/fuse", 02 | 02000000);
        assertThat(LIBC.mount(
                        "drover-test",
                        mountPoint.toString(),
                        "fuse",
                        0,
                        "fd=" + device + ",rootmode=100000,user_id=0,group_id=0"))
                .as("mounting FUSE, which needs root and /dev/fuse")
                .isZero();
        threads.execute(this::serve);
    }

    /** Every read and write gets an I/O error. */
    public Lan.Outage fail() {
        failing = true;
        return () -> failing = false;
    }

    /** Every read and write hangs, and lands late. */
    public Lan.Outage stall() {
        CompletableFuture<Void> healed = new CompletableFuture<>();
        flowing = healed;
        return () -> healed.complete(null);
    }

    private void serve() {
        byte[] buffer = new byte[LARGEST_WRITE + 4096];
        for (long length;
                (length = LIBC.read(device, buffer, buffer.length)) > 0
                        || Set.of(2, 4, 11).contains(Native.getLastError()); ) {
            if (length > 0) {
                ByteBuffer request =
                        ByteBuffer.wrap(Arrays.copyOf(buffer, (int) length)).order(ByteOrder.LITTLE_ENDIAN);
                threads.execute(() -> answer(request));
            }
        }
    }

    private void answer(ByteBuffer request) {
        try {
            switch (request.getInt(4)) {
                case 26 ->
                    reply(
                            request,
                            0,
                            body(64).putInt(0, 7)
                                    .putInt(4, 31)
                                    .putInt(12, 1 << 5 | 1 << 15)
                                    .putInt(20, LARGEST_WRITE)); // INIT
                case 3 ->
                    reply(
                            request,
                            0,
                            body(104)
                                    .putLong(16, 1)
                                    .putLong(24, file.size())
                                    .putInt(76, 0100600)
                                    .putInt(80, 1)
                                    .putInt(96, 512)); // GETATTR
                case 14 -> reply(request, 0, body(16).putInt(8, 1)); // OPEN, with no cache
                case 15, 16 -> transfer(request, request.getInt(4) == 16); // READ, WRITE
                case 18, 20, 25 -> reply(request, 0, body(0)); // RELEASE, FSYNC, FLUSH
                case 2, 36, 42 -> {} // FORGET and INTERRUPT take no answer
                default -> reply(request, ENOSYS, body(0));
            }
        } catch (IOException e) {
            reply(request, EIO, body(0));
        }
    }

    private void transfer(ByteBuffer request, boolean write) throws IOException {
        flowing.join();
        long offset = request.getLong(HEADER + 8);
        if (failing) {
            reply(request, EIO, body(0));
        } else if (write) {
            reply(request, 0, body(8).putInt(0, file.write(request.position(HEADER + 40), offset)));
        } else {
            ByteBuffer data = body(request.getInt(HEADER + 16));
            file.read(data, offset);
            reply(request, 0, data.flip());
        }
    }

    private static ByteBuffer body(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    private void reply(ByteBuffer request, int error, ByteBuffer body) {
        int length = 16 + body.remaining();
        LIBC.write(
                device,
                body(length)
                        .putInt(length)
                        .putInt(-error)
                        .putLong(request.getLong(8))
                        .put(body)
                        .array(),
                length);
    }

    @Override
    public void close() throws IOException {
        flowing.complete(null);
        // By force, and at once: that ends the reading thread too.
        assertThat(LIBC.umount2(mountPoint.toString(), 1 | 2)).isZero();
        threads.shutdown();
        Site.eventually().until(threads::isTerminated);
        LIBC.close(device);
        file.close();
    }
}

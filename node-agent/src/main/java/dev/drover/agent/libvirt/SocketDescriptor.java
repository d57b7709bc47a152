package dev.drover.agent.libvirt;

import com.sun.jna.Native;
import dev.drover.agent.work.Libc;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.LongSupplier;

/** A connected socket that libvirt has handed over as a descriptor, for which the JDK has no channel. */
final class SocketDescriptor implements ByteChannel {
    private static final int EINTR = 4;
    private static final int MSG_NOSIGNAL = 0x4000;
    private static final int SHUT_RDWR = 2;

    private final int descriptor;
    private final AtomicBoolean open = new AtomicBoolean(true);

    /** The number must not go to another file while a call is using it. */
    private final ReadWriteLock inUse = new ReentrantReadWriteLock();

    SocketDescriptor(int descriptor) {
        this.descriptor = descriptor;
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        byte[] bytes = new byte[into.remaining()];
        int count = call(() -> Libc.C.read(descriptor, bytes, bytes.length));
        into.put(bytes, 0, count);
        return count == 0 && bytes.length > 0 ? -1 : count;
    }

    @Override
    public int write(ByteBuffer from) throws IOException {
        byte[] bytes = new byte[from.remaining()];
        from.slice().get(bytes);
        int count = call(() -> Libc.C.send(descriptor, bytes, bytes.length, MSG_NOSIGNAL));
        from.position(from.position() + count);
        return count;
    }

    private int call(LongSupplier transfer) throws IOException {
        inUse.readLock().lock();
        try {
            while (open.get()) {
                long count = transfer.getAsLong();
                if (count >= 0) {
                    return (int) count;
                } else if (Native.getLastError() != EINTR) {
                    throw new IOException("QEMU hung up (errno " + Native.getLastError() + ")");
                }
            }
            throw new ClosedChannelException();
        } finally {
            inUse.readLock().unlock();
        }
    }

    @Override
    public boolean isOpen() {
        return open.get();
    }

    @Override
    public void close() {
        if (open.getAndSet(false)) {
            Libc.C.shutdown(descriptor, SHUT_RDWR);
            inUse.writeLock().lock();
            try {
                Libc.C.close(descriptor);
            } finally {
                inUse.writeLock().unlock();
            }
        }
    }
}

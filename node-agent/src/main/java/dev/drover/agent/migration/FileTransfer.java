package dev.drover.agent.migration;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.work.Failures;
import dev.drover.protocol.AtomicFiles;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/**
 * A VM's files on their way to another host: their number, and then each one's name, size and bytes. The target answers with
 * what went wrong, or with an empty text once all are on its disk.
 */
public final class FileTransfer {
    private static final int BLOCK = 64 << 10;
    /** Bounds the silence at the end, while the last of a file is flushed. */
    private static final long BYTES_BETWEEN_SYNCS = 256 << 20;

    /** Where a target puts them. */
    public interface Places {
        /** An empty file. It throws for a name that the VM cannot have. */
        Path create(String name) throws IOException;
    }

    private FileTransfer() {}

    static void send(Map<String, Path> files, Socket target, LongConsumer sent) throws IOException {
        DataOutputStream out = new DataOutputStream(target.getOutputStream());
        out.writeInt(files.size());
        byte[] block = new byte[BLOCK];
        for (Map.Entry<String, Path> file : files.entrySet()) {
            try (DataInputStream in = new DataInputStream(Files.newInputStream(file.getValue()))) {
                long left = Files.size(file.getValue());
                out.writeUTF(file.getKey());
                out.writeLong(left);
                for (int count; (count = (int) Math.min(left, BLOCK)) > 0; left -= count) {
                    in.readFully(block, 0, count);
                    out.write(block, 0, count);
                    sent.accept(count);
                }
            }
        }
        String failure = new DataInputStream(target.getInputStream()).readUTF();
        if (!failure.isEmpty()) {
            throw new IOException("the target cannot keep its disks: " + failure);
        }
    }

    /** After a failure it reads on, so that the source gets to hear the cause. */
    static void receive(Socket source, Places places, Runnable whenWhole) throws IOException {
        DataInputStream in = new DataInputStream(source.getInputStream());
        String failure = "";
        for (int left = in.readInt(); left > 0; left--) {
            String name = in.readUTF();
            AtomicLong unread = new AtomicLong(in.readLong());
            try {
                if (failure.isEmpty()) {
                    store(in, unread, places.create(name));
                }
            } catch (IOException e) {
                failure = Failures.describe(e);
            }
            in.skipNBytes(unread.get());
        }
        if (failure.isEmpty()) {
            whenWhole.run();
        }
        new DataOutputStream(source.getOutputStream()).writeUTF(failure);
    }

    /** What is all zeros becomes a hole, so that space which a guest has freed stays free. */
    private static void store(DataInputStream in, AtomicLong unread, Path path) throws IOException {
        byte[] block = new byte[BLOCK];
        byte[] zeros = new byte[BLOCK];
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            file.setLength(unread.get());
            for (long at = 0; unread.get() > 0; at += BLOCK) {
                int count = (int) Math.min(unread.get(), BLOCK);
                in.readFully(block, 0, count);
                unread.addAndGet(-count);
                if (!Arrays.equals(block, 0, count, zeros, 0, count)) {
                    file.seek(at);
                    file.write(block, 0, count);
                }
                if (at % BYTES_BETWEEN_SYNCS == 0 && at > 0) {
                    file.getFD().sync();
                }
            }
            file.getFD().sync();
        }
        AtomicFiles.sync(requireNonNull(path.getParent()));
    }
}

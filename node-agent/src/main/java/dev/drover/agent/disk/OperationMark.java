package dev.drover.agent.disk;

import dev.drover.agent.work.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** A host keeps no record of a VM that has left it, so the number of the last operation travels with the disks. */
public final class OperationMark {
    private static final String OPERATION = "operation-";

    private OperationMark() {}

    public static void set(Path home, long number) throws IOException {
        long last = last(home);
        if (last > number) {
            throw new IOException("a later operation has been done");
        }
        Path mark = home.resolve(OPERATION + number);
        if (last == 0) {
            Files.createFile(mark);
        } else {
            Files.move(home.resolve(OPERATION + last), mark, StandardCopyOption.ATOMIC_MOVE);
        }
    }

    /** Zero if there has been none. */
    static long last(Path home) throws IOException {
        return Directories.list(home, OPERATION + "[0-9]*").stream()
                .mapToLong(mark -> Long.parseLong(mark.getFileName().toString().replaceAll("\\D", "")))
                .max()
                .orElse(0);
    }

    static void remove(Path home) throws IOException {
        Directories.clear(home, OPERATION + "*");
    }
}

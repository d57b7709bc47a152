package dev.drover.agent.work;

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLong;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.nio.file.Path;

/** The few system calls that the JDK lacks. Linux only. */
public interface Libc extends Library {
    Libc C = Native.load("c", Libc.class);
    int CLOSE_ON_EXEC = 0x80000;
    int PATH_ONLY = 0x200000;

    int SIGHUP = 1;

    int kill(int pid, int signal);

    int setfsuid(int uid);

    int sched_setaffinity(int thread, long maskBytes, long[] mask);

    int open(byte[] path, int flags);

    int socket(int domain, int type, int protocol);

    int ioctl(int descriptor, NativeLong request, Pointer argument);

    int close(int descriptor);

    long read(int descriptor, byte[] into, long count);

    long send(int descriptor, byte[] bytes, long count, int flags);

    int shutdown(int descriptor, int how);

    long lseek(int descriptor, long offset, int whence);

    int fallocate(int descriptor, int mode, long offset, long length);

    static int open(Path file, int flags) throws IOException {
        int descriptor = C.open(
                Native.toByteArray(file.toString(), System.getProperty("sun.jnu.encoding", "UTF-8")),
                flags | CLOSE_ON_EXEC);
        if (descriptor < 0) {
            throw new IOException("cannot open " + file + " (errno " + Native.getLastError() + ")");
        }
        return descriptor;
    }
}

package dev.drover.agent.sanlock;

import com.sun.jna.LastErrorException;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;

/** Direct I/O, which the JDK refuses for sectors of 512 bytes on most file systems. 64-bit Linux only. */
interface Libc extends Library {
    Libc C = Native.load("c", Libc.class);
    int READ_WRITE = 2;
    int SYNC = 0x101000;
    int CLOSE_ON_EXEC = 0x80000;
    int DIRECT = Platform.isARM() ? 0x10000 : Platform.isPPC() ? 0x20000 : 0x4000;
    int SEEK_END = 2;
    int EINVAL = 22;

    int open(byte[] path, int flags) throws LastErrorException;

    long pread(int descriptor, Pointer buffer, long bytes, long offset) throws LastErrorException;

    long pwrite(int descriptor, Pointer buffer, long bytes, long offset) throws LastErrorException;

    long lseek(int descriptor, long offset, int whence) throws LastErrorException;

    int close(int descriptor);

    long syscall(long number, Object... arguments);

    String strerror(int errno);

    /** Puts the calling thread's I/O ahead of bulk I/O, where the disk's scheduler has priorities. */
    static void hurry() {
        long ioprioSet = Platform.isIntel() ? 251 : Platform.isARM() ? 30 : 0;
        long thread = 1;
        long realTime = 1 << 13 | 4;
        long bestOfTheRest = 2 << 13;
        if (ioprioSet != 0 && C.syscall(ioprioSet, thread, 0L, realTime) != 0) {
            C.syscall(ioprioSet, thread, 0L, bestOfTheRest);
        }
    }
}

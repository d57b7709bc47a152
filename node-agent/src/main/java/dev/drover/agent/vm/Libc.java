package dev.drover.agent.vm;

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLong;
import com.sun.jna.Pointer;

/** The few system calls that the JDK lacks. Linux only. */
interface Libc extends Library {
    Libc C = Native.load("c", Libc.class);
    int CLOSE_ON_EXEC = 0x80000;

    int open(byte[] path, int flags);

    int socket(int domain, int type, int protocol);

    int ioctl(int descriptor, NativeLong request, Pointer argument);

    int close(int descriptor);
}

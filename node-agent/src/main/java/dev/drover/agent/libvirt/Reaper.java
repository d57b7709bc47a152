package dev.drover.agent.libvirt;

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLong;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs a command in a session of its own, as the parent of every orphan below it. libvirt waits for the pid of each
 * QEMU that it ends to vanish, which takes 40 s where pid 1 does not reap. No standard tool sets the flag for this, so a
 * short-lived JVM sets it and then becomes the command.
 */
final class Reaper {
    private static final int PR_SET_CHILD_SUBREAPER = 36;

    interface Libc extends Library {
        int setsid();

        int prctl(int option, NativeLong value, NativeLong unused3, NativeLong unused4, NativeLong unused5);

        int execvp(String program, String[] arguments);
    }

    private Reaper() {}

    /** The command line that runs this command as a reaper. */
    static List<String> around(List<String> command) {
        List<String> line = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-Xmx32m",
                "--enable-native-access=ALL-UNNAMED",
                "-Djna.tmpdir=.",
                "-cp",
                home(Reaper.class) + ":" + home(Native.class),
                Reaper.class.getName()));
        line.addAll(command);
        return line;
    }

    private static Path home(Class<?> type) {
        try {
            return Path.of(
                    type.getProtectionDomain().getCodeSource().getLocation().toURI());
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] command) {
        Libc libc = Native.load("c", Libc.class);
        NativeLong none = new NativeLong(0);
        libc.setsid();
        libc.prctl(PR_SET_CHILD_SUBREAPER, new NativeLong(1), none, none, none);
        libc.execvp(command[0], command);
        System.err.println("cannot run " + command[0] + " (errno " + Native.getLastError() + ")");
        System.exit(1);
    }
}

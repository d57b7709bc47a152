package dev.drover.agent.libvirt;

import dev.drover.agent.work.Failures;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * libvirt gives one state for a guest that powered off and for a QEMU that was sent TERM. Only QEMU's log tells them apart,
 * and unlike an event it is still there for an agent that was not listening.
 */
final class QemuLog {
    private static final Logger LOG = LoggerFactory.getLogger(QemuLog.class);
    private static final int TAIL_BYTES = 8 << 10;
    private static final Pattern SIGNAL = Pattern.compile("terminating on signal \\d+(?: from pid (\\d+))?(.*)");
    /** After a guest has powered off, it is the daemon that sends the signal. */
    private static final Pattern DAEMON = Pattern.compile("libvirtd|virtqemud");

    private QemuLog() {}

    /** False if the log cannot be read. */
    static boolean showsOutsideSignal(Path log) {
        try (InputStream in = Files.newInputStream(log)) {
            in.skipNBytes(Math.max(0, Files.size(log) - TAIL_BYTES));
            String tail = new String(in.readNBytes(TAIL_BYTES), StandardCharsets.ISO_8859_1);
            Matcher signal = SIGNAL.matcher(tail.substring(Math.max(0, tail.lastIndexOf(": starting up "))));
            return signal.find()
                    && !DAEMON.matcher(signal.group(2) + nameOf(signal.group(1)))
                            .find();
        } catch (IOException e) {
            LOG.warn("Cannot tell whether a guest powered off or its QEMU was signalled: {}", Failures.describe(e));
            return false;
        }
    }

    /** A confined QEMU cannot read the sender's name itself. */
    private static String nameOf(@Nullable String pid) {
        try {
            return pid == null ? "" : Files.readString(Path.of("/proc", pid, "comm"), StandardCharsets.ISO_8859_1);
        } catch (IOException gone) {
            return "";
        }
    }
}

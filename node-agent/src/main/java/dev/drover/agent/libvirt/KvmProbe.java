package dev.drover.agent.libvirt;

import dev.drover.agent.work.Failures;
import dev.drover.agent.work.Programs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells whether KVM works here. /dev/kvm alone does not: under some nested hypervisors it runs no real guest. */
public final class KvmProbe {
    static final String QEMU = "qemu-system-x86_64";

    private static final Logger LOG = LoggerFactory.getLogger(KvmProbe.class);
    private static final Pattern HARDWARE = Pattern.compile("^flags\\s*:.*\\b(vmx|svm)\\b");
    private static final Duration DEADLINE = Duration.ofSeconds(3);

    /** {@code mov al, 42; out 0xf4, al; hlt}. The debug device at that port exits QEMU with twice the value plus 1. */
    private static final String GUEST = "b02ae6f4f4";

    private static final int GUEST_RAN = 85;

    private KvmProbe() {}

    public static boolean works(Path scratch) throws InterruptedException {
        try (Stream<String> cpus = Files.lines(Path.of("/proc/cpuinfo"))) {
            return Files.isWritable(Path.of("/dev/kvm"))
                    && cpus.anyMatch(HARDWARE.asPredicate())
                    && boots("kvm", scratch);
        } catch (IOException e) {
            LOG.warn("Using TCG, because KVM did not boot a test guest: {}", Failures.describe(e));
            return false;
        }
    }

    static boolean boots(String accelerator, Path scratch) throws IOException, InterruptedException {
        // The BIOS cannot read a disk that is smaller than one cylinder.
        ByteBuffer content =
                ByteBuffer.allocate(1 << 20).put(HexFormat.of().parseHex(GUEST)).putShort(510, (short) 0x55aa);
        Path disk = Files.write(scratch.resolve("probe.raw"), content.array());
        try {
            List<String> command = new ArrayList<>(List.of(QEMU, "-accel", accelerator, "-m", "16", "-nodefaults"));
            command.addAll(
                    List.of("-display", "none", "-no-reboot", "-device", "isa-debug-exit,iobase=0xf4", "-drive"));
            command.add("if=virtio,format=raw,file=" + disk.toString().replace(",", ",,"));
            Programs.Result result = Programs.run(command, DEADLINE);
            if (result.exitCode() != GUEST_RAN) {
                throw new IOException("QEMU exited with " + result.exitCode() + ": " + result.output());
            }
            return true;
        } finally {
            Files.deleteIfExists(disk);
        }
    }
}

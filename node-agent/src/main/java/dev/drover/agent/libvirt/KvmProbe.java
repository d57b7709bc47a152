package dev.drover.agent.libvirt;

import dev.drover.agent.host.KernelFiles;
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
import java.util.Optional;
import java.util.regex.Pattern;

/** Tells whether KVM works here. /dev/kvm alone does not: under some nested hypervisors it runs no real guest. */
public final class KvmProbe {
    private static final Path RED_HATS_QEMU = Path.of("/usr/libexec/qemu-kvm");
    private static final Pattern HARDWARE = Pattern.compile("^flags\\s*:.*\\b(vmx|svm)\\b");
    /** Long, because a host is at its busiest as it boots. The agent dials only afterwards, and is down after a minute. */
    private static final Duration DEADLINE = Duration.ofSeconds(20);

    /** {@code mov al, 42; out 0xf4, al; hlt}. The debug device at that port exits QEMU with twice the value plus 1. */
    private static final String GUEST = "b02ae6f4f4";

    private static final int GUEST_RAN = 85;

    private KvmProbe() {}

    static Optional<Path> qemu() {
        return Programs.find("qemu-system-x86_64")
                .or(() -> Optional.of(RED_HATS_QEMU).filter(Files::isExecutable));
    }

    public static boolean cpuOffersKvm() {
        return KernelFiles.read(Path.of("/proc/cpuinfo")).orElse("").lines().anyMatch(HARDWARE.asPredicate());
    }

    /** Empty if it works. */
    public static Optional<String> whyNot(Path scratch) throws InterruptedException {
        if (!Files.isWritable(Path.of("/dev/kvm"))) {
            return Optional.of("the agent cannot open /dev/kvm");
        }
        try {
            boot(scratch);
            return Optional.empty();
        } catch (IOException e) {
            return Optional.of("a test guest did not boot (" + Failures.describe(e) + ")");
        }
    }

    private static void boot(Path scratch) throws IOException, InterruptedException {
        // The BIOS cannot read a disk that is smaller than one cylinder.
        ByteBuffer content =
                ByteBuffer.allocate(1 << 20).put(HexFormat.of().parseHex(GUEST)).putShort(510, (short) 0x55aa);
        Path disk = Files.write(scratch.resolve("probe.raw"), content.array());
        try {
            List<String> command = new ArrayList<>(
                    List.of(qemu().orElseThrow().toString(), "-accel", "kvm", "-m", "16", "-nodefaults"));
            command.addAll(
                    List.of("-display", "none", "-no-reboot", "-device", "isa-debug-exit,iobase=0xf4", "-drive"));
            command.add("if=virtio,format=raw,file=" + disk.toString().replace(",", ",,"));
            Programs.Result result = Programs.run(command, DEADLINE);
            if (result.exitCode() != GUEST_RAN) {
                throw new IOException("QEMU exited with " + result.exitCode() + ": " + result.output());
            }
        } finally {
            Files.deleteIfExists(disk);
        }
    }
}

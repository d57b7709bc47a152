package dev.drover.agent.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.VmEnd;
import dev.drover.protocol.agent.Report.VmReport;
import dev.drover.protocol.api.ImageView;
import dev.drover.protocol.api.VmSpec;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.awaitility.Awaitility;

/** A runner on real files, with a fake libvirt and a shell script for qemu-img. */
final class TestHost implements AutoCloseable {
    static final byte[] CONTENT = "an image".getBytes(UTF_8);
    static final String SHA256 = sha256(CONTENT);
    static final Timing QUICK = new Timing(
            Duration.ofMillis(5),
            Duration.ofMinutes(1),
            Duration.ofMinutes(1),
            Duration.ofMinutes(1),
            Duration.ofHours(1));

    /** Writes its arguments as the disk. A file in the VM's directory makes it hang, or fail. */
    private static final String QEMU_IMG = """
            #!/bin/sh
            for each; do disk=$size; size=$each; done
            vm=${disk%/*/*}
            if [ -e "$vm.full" ]; then echo 'No space left on device' >&2; exit 1; fi
            if [ -e "$vm.hold" ]; then echo $$ > "$vm.new"; mv "$vm.new" "$vm.held"; exec sleep 60; fi
            echo "$@" > "$disk"
            """;

    final FakeHypervisor libvirt = new FakeHypervisor();
    final List<Report> sent = new CopyOnWriteArrayList<>();
    final AtomicInteger fetches = new AtomicInteger();
    final VmFiles files;
    VmRunner runner;

    private final Path qemuImg;

    TestHost(Path dir) throws IOException {
        files = VmFiles.create(dir.resolve("it's <a> dir & more"));
        qemuImg = Files.writeString(dir.resolve("qemu-img"), QEMU_IMG);
        Files.setPosixFilePermissions(qemuImg, PosixFilePermissions.fromString("rwx------"));
        open(libvirt);
    }

    /** Closing writes nothing, so the next runner finds what it would after a kill. */
    void restart() throws IOException {
        restart(libvirt);
    }

    void restart(Hypervisor hypervisor) throws IOException {
        close();
        sent.clear();
        open(hypervisor);
    }

    private void open(Hypervisor hypervisor) throws IOException {
        ImageSource source = sha256 -> {
            fetches.incrementAndGet();
            return new ByteArrayInputStream(CONTENT);
        };
        VmRunner.Setup setup = new VmRunner.Setup(hypervisor, false, qemuImg.toString(), QUICK);
        runner = VmRunner.open(files, new VmStore(files), setup, source, sent::add);
    }

    /** Each attempt has a slot of its own. */
    static Attempt attempt(int id, int number) {
        return new Attempt(Workload.vm(Integer.toString(id)), number, 100 * number + id, 100L * number + id);
    }

    static Order.StartVm start(Attempt attempt, VmSpec.DiskSpec... more) {
        List<VmSpec.DiskSpec> disks = new ArrayList<>(List.of(VmSpec.DiskSpec.of("base", null)));
        disks.addAll(List.of(more));
        ImageView image = new ImageView("base", "raw", CONTENT.length, 1 << 20, SHA256, "ann", Instant.EPOCH);
        VmSpec spec = new VmSpec(
                "</name><evil/>",
                null,
                null,
                null,
                disks,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                false,
                null, null);
        return new Order.StartVm(attempt, new Blueprint(spec, List.of(image), List.of()), attempt.number() > 1);
    }

    VmReport boot(Attempt attempt) {
        runner.obey(start(attempt));
        return started(attempt);
    }

    VmReport started(Attempt attempt) {
        return report(attempt, report -> report.startedAt() != null);
    }

    VmEnd ended(Attempt attempt) {
        return report(attempt, report -> report.end() != null).end();
    }

    /** The answer to this order, and no earlier report. */
    VmReport answer(Order order) {
        sent.clear();
        runner.obey(order);
        return report(order.attempt(), report -> true);
    }

    void delete(Attempt attempt) {
        sent.clear();
        runner.obey(new Order.DeleteVm(attempt, null));
        until(() -> sent.stream().anyMatch(Report.VmDeleted.class::isInstance));
    }

    /** Starts a VM whose qemu-img hangs, and returns that process. */
    ProcessHandle startHeld(Attempt attempt) throws IOException {
        Files.createFile(marker(attempt, "hold"));
        runner.obey(start(attempt));
        until(() -> Files.exists(marker(attempt, "held")));
        Files.delete(marker(attempt, "hold"));
        return ProcessHandle.of(
                        Long.parseLong(Files.readString(marker(attempt, "held")).strip()))
                .orElseThrow();
    }

    Path marker(Attempt attempt, String kind) {
        return files.vms().resolve(attempt.workload().id() + "." + kind);
    }

    private VmReport report(Attempt attempt, Predicate<VmReport> wanted) {
        Supplier<Optional<VmReport>> found = () -> sent.stream()
                .filter(report -> report instanceof VmReport && report.attempt().equals(attempt))
                .map(VmReport.class::cast)
                .filter(wanted)
                .findFirst();
        until(() -> found.get().isPresent());
        return found.get().orElseThrow();
    }

    static void until(Callable<Boolean> condition) {
        Awaitility.await()
                .pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(30))
                .until(condition);
    }

    private static String sha256(byte[] content) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Waits for the runner's threads, which a real agent's exit would end, so that they write no more files. */
    @Override
    public void close() {
        runner.close();
        until(() -> Thread.getAllStackTraces().values().stream()
                .flatMap(Arrays::stream)
                .map(StackTraceElement::getClassName)
                .noneMatch(Set.of(Machines.class.getName(), Step.class.getName())::contains));
    }
}

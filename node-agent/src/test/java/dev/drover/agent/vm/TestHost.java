package dev.drover.agent.vm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.disk.Datastore;
import dev.drover.agent.disk.Disks;
import dev.drover.agent.disk.GuestAccounts;
import dev.drover.agent.disk.Share;
import dev.drover.agent.host.Cgroups;
import dev.drover.agent.lease.LeaseHost;
import dev.drover.agent.work.Directories;
import dev.drover.agent.work.Programs;
import dev.drover.agent.work.Timing;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.VmEnd;
import dev.drover.protocol.agent.Report.VmReport;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.storage.ImageView;
import dev.drover.protocol.api.vm.DiskSpec;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.IOException;
import java.io.StringReader;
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
import java.util.function.Predicate;
import java.util.function.Supplier;
import javax.xml.xpath.XPathFactory;
import org.awaitility.Awaitility;
import org.xml.sax.InputSource;

/** A runner on real files, with a fake libvirt and a qemu-img that can be held up or made to fail. */
final class TestHost implements AutoCloseable {
    static final byte[] CONTENT = "an image".getBytes(UTF_8);
    static final String SHA256 = sha256(CONTENT);
    static final Timing QUICK = timing(Duration.ofMinutes(1), Duration.ofMinutes(1));

    /** A marker file makes one command hang or fail for one VM. A failure leaves a partial file, as a full disk does. */
    private static final String QEMU_IMG = """
            #!/bin/sh
            for each; do case $each in */vms/*) disk=$each;; esac; done
            vm=${disk#*/vms/}
            marker=${0%/*}/${vm%%/*}.$1
            if [ -e "$marker.full" ]; then echo part >> "$disk"; echo 'No space left on device' >&2; exit 1; fi
            if [ -e "$marker.hold" ]; then echo $$ > "$marker.new"; mv "$marker.new" "$marker.held"; exec sleep 60; fi
            exec qemu-img "$@"
            """;

    final FakeHypervisor libvirt;
    final FakeCluster cluster = new FakeCluster();
    final LeaseHost leasing;
    final Datastore local;
    final Datastore shared;

    /** Each of these takes effect at the next restart. */
    Timing timing = QUICK;

    String leanStart = "auto";
    boolean kvm;
    int starts = 4;
    final List<Report> sent = new CopyOnWriteArrayList<>();

    final VmFiles files;
    VmRunner runner;

    private final Path qemuImg;

    TestHost(Path dir) throws IOException {
        this(dir, dir.resolve("shared"));
    }

    TestHost(Path dir, Path mount) throws IOException {
        shared = new Datastore(Files.createDirectories(mount).resolve("site"), null, true);
        libvirt = new FakeHypervisor(Files.createDirectories(dir).resolve("libvirt-sock"));
        files = VmFiles.create(dir.resolve("it's <a> dir & more, too long for the path of a socket in it"));
        local = files.local();
        leasing = new LeaseHost(dir, dir.getFileName().toString());
        qemuImg = Files.writeString(dir.resolve("qemu-img"), QEMU_IMG);
        Files.setPosixFilePermissions(qemuImg, PosixFilePermissions.fromString("rwx------"));
        open();
    }

    static Timing timing(Duration work, Duration stall) {
        return new Timing(
                Duration.ofMillis(5), work, Duration.ofMinutes(1), Duration.ofMillis(200), stall, Duration.ofHours(1));
    }

    /** Closing writes nothing, so the next runner finds what it would after a kill. */
    void restart() throws IOException {
        kill();
        sent.clear();
        open();
    }

    VmSettings settings(String daemon) {
        return new VmSettings(
                daemon,
                "tcg",
                List.of(new Share("nfs", shared.root().getParent(), true)),
                leanStart,
                2,
                2,
                starts,
                new VmSettings.Incoming(null, 0, 0));
    }

    private void open() throws IOException {
        try {
            runner = VmRunner.open(
                    files,
                    new VmStore(files),
                    new VmSetup(
                            settings("auto"),
                            libvirt,
                            new Accelerator(kvm, null),
                            () -> List.of("br0"),
                            cluster,
                            qemuImg.toString(),
                            timing,
                            leasing.leases,
                            new Isolation(GuestAccounts.NONE, false, Cgroups.NONE)),
                    sent::add);
            leasing.leases.releaseUnclaimed();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Each attempt has a slot of its own. */
    static Attempt attempt(int id, int number) {
        return new Attempt(Workload.vm(Integer.toString(id)), number, 100 * number + id, 100L * number + id);
    }

    static Order.StartVm start(Attempt attempt, DiskSpec... more) {
        return start(attempt, blueprint(VmSpec.LOCAL, List.of(), more));
    }

    static Order.StartVm start(Attempt attempt, Blueprint vm) {
        return new Order.StartVm(attempt, vm, attempt.number() > 1);
    }

    static Blueprint blueprint(String datastore, List<NicView> nics, DiskSpec... more) {
        List<DiskSpec> disks = new ArrayList<>(List.of(DiskSpec.of("base", null)));
        disks.addAll(List.of(more));
        ImageView image = new ImageView("base", "raw", CONTENT.length, 1 << 20, SHA256, "ann", Instant.EPOCH);
        VmSpec spec = new VmSpec(
                "</name><evil/>",
                null,
                null,
                null,
                disks,
                datastore,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                false,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                null);
        return new Blueprint(spec, List.of(image), nics);
    }

    VmReport boot(Attempt attempt, Blueprint vm) {
        runner.obey(start(attempt, vm));
        return started(attempt);
    }

    /** Repeats the order, as the server does, and returns the answer's failure. */
    String operate(Attempt attempt, long number, VmOperation task, Blueprint vm) {
        sent.removeIf(Report.Operated.class::isInstance);
        runner.obey(new Order.Operate(attempt, number, task, vm));
        return operated(number);
    }

    String operated(long number) {
        Supplier<Optional<Report.Operated>> found = () -> sent.stream()
                .filter(Report.Operated.class::isInstance)
                .map(Report.Operated.class::cast)
                .filter(done -> done.number() == number)
                .findFirst();
        until(() -> found.get().isPresent());
        return found.get().orElseThrow().failure();
    }

    void stopAndForget(Attempt attempt) {
        runner.obey(new Order.Stop(attempt, 0));
        ended(attempt);
        forget(attempt);
    }

    void forget(Attempt attempt) {
        runner.obey(new Order.Forget(attempt));
        until(() ->
                runner.reports().stream().noneMatch(report -> report.attempt().equals(attempt)));
    }

    String xpath(String path) throws Exception {
        return XPathFactory.newInstance()
                .newXPath()
                .evaluate(path, new InputSource(new StringReader(libvirt.xml.get("1"))));
    }

    /** Runs a program that must succeed, and returns what it prints. */
    static String run(Object... command) throws IOException, InterruptedException {
        Programs.Result result =
                Programs.run(Arrays.stream(command).map(String::valueOf).toList(), Duration.ofMinutes(1));
        assertThat(result.exitCode()).as(result.output()).isZero();
        return result.output();
    }

    static List<String> names(Path directory) throws IOException {
        return Directories.list(directory, "*").stream()
                .map(file -> file.getFileName().toString())
                .toList();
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
        delete(attempt, null);
    }

    void delete(Attempt attempt, String datastore) {
        sent.clear();
        runner.obey(new Order.DeleteVm(attempt, datastore));
        until(() -> sent.stream().anyMatch(Report.VmDeleted.class::isInstance));
    }

    /** Starts a VM whose qemu-img hangs, and returns that process. */
    ProcessHandle startHeld(Attempt attempt) throws IOException {
        return hold(start(attempt), "create");
    }

    /** Gives an order whose first qemu-img of this kind hangs, and returns that process. */
    ProcessHandle hold(Order order, String command) throws IOException {
        Path hold = Files.createFile(marker(order.attempt(), command + ".hold"));
        Path held = marker(order.attempt(), command + ".held");
        runner.obey(order);
        until(() -> Files.exists(held));
        Files.delete(hold);
        return ProcessHandle.of(Long.parseLong(Files.readString(held).strip())).orElseThrow();
    }

    Path marker(Attempt attempt, String kind) {
        return qemuImg.resolveSibling(attempt.workload().id() + "." + kind);
    }

    VmReport report(Attempt attempt, Predicate<VmReport> wanted) {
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
    void kill() {
        runner.close();
        until(() -> Thread.getAllStackTraces().values().stream()
                .filter(stack -> Arrays.stream(stack)
                        .noneMatch(frame -> frame.getClassName().equals(FakeHypervisor.class.getName())))
                .flatMap(Arrays::stream)
                .map(StackTraceElement::getClassName)
                .noneMatch(
                        Set.of(Machines.class.getName(), Disks.class.getName(), VmOperationTask.class.getName())
                                ::contains));
    }

    @Override
    public void close() throws IOException {
        kill();
        libvirt.exit();
        leasing.close();
    }
}

package dev.drover.agent.disk;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.drover.agent.lease.HeldLeases;
import dev.drover.agent.load.ProcessStat;
import dev.drover.agent.load.Processes;
import dev.drover.agent.work.Programs;
import dev.drover.agent.work.Timing;
import dev.drover.protocol.Json;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What qemu-img does to one disk. Every format is stated, so none is guessed from what a guest wrote. */
public record QemuImg(
        String program, Timing timing, @Nullable HeldLeases held, List<String> wrapper) {
    /** The qemu-img of an agent that was killed may still hold the disk. */
    private static final int TRIES_WHILE_LOCKED = 15;

    /** A host that shuts down sends TERM to every process. That is no failure of the work, which the next agent does again. */
    private static final int TERMINATED = 128 + 15;

    private static final int SIZE_IN_HEADER = 24;
    private static final int PAGE = 4096;

    public QemuImg(String program, Timing timing) {
        this(program, timing, null, List.of());
    }

    /** Running as that VM, since what it reads is a user's. */
    QemuImg as(GuestAccounts accounts, String vm) {
        return new QemuImg(program, timing, held, accounts.wrapper(vm));
    }

    QemuImg under(HeldLeases leases) {
        return new QemuImg(program, timing, leases, wrapper);
    }

    public void requireLeases() throws IOException {
        if (held != null && held.state() != HeldLeases.State.HELD) {
            throw new IOException(HeldLeases.FENCED + held.trouble());
        }
    }

    void createBlank(Path disk, long bytes) throws IOException, InterruptedException {
        run(0, "create", "-q", "-f", "qcow2", disk, bytes);
    }

    /** With -u, nothing in the image is read. */
    void createLinked(Path disk, long bytes, Path image, String format) throws IOException, InterruptedException {
        run(0, "create", "-q", "-f", "qcow2", "-u", "-F", format, "-b", image, disk, bytes);
    }

    void copy(Path image, String format, Path to, long bytes) throws IOException, InterruptedException {
        run(bytes, "convert", "-q", "-O", "qcow2", "json:" + node(image, format), to);
    }

    /** Of a linked clone, with what it has from its image. */
    void flatten(Path disk, Path image, String format, Path to) throws IOException, InterruptedException {
        run(
                size(disk),
                "convert",
                "-q",
                "-O",
                "qcow2",
                "json:" + node(disk, "qcow2").set("backing", node(image, format)),
                to);
    }

    /** The same as it was at a snapshot, which no later write changes, so a guest may be using the disk. One that is read-only needs none. */
    void export(Path disk, @Nullable String snapshot, @Nullable Path image, String format, Path to)
            throws IOException, InterruptedException {
        ObjectNode source = node(disk, "qcow2");
        if (image != null) {
            source.set("backing", node(image, format));
        }
        List<Object> arguments = new ArrayList<>(List.of("convert", "-q", "-U", "-O", "qcow2", "json:" + source, to));
        if (snapshot != null) {
            arguments.addAll(1, List.of("-l", "snapshot.name=" + snapshot));
        }
        run(size(disk), arguments.toArray());
    }

    /** Byte for byte, with its snapshots, and whatever lock it is under. It runs as the agent, which can read any VM's. */
    void duplicate(Path disk, Path to) throws IOException, InterruptedException {
        new QemuImg("cp", timing, held, List.of())
                .run(Files.size(disk), "--reflink=auto", "--sparse=always", "-T", disk, to);
    }

    void resize(Path disk, long bytes) throws IOException, InterruptedException {
        run(0, "resize", "-q", options(disk), bytes);
    }

    /** Writes the first page of a Linux swap area: its version, its last page, and the signature. */
    void formatAsSwap(Path disk, long bytes, Path page) throws IOException, InterruptedException {
        ByteBuffer header = ByteBuffer.allocate(PAGE)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(1024, 1)
                .putInt(1028, (int) Math.min(bytes / PAGE - 1, 0xffff_ffffL))
                .put(PAGE - 10, "SWAPSPACE2".getBytes(US_ASCII));
        run(
                0,
                "convert",
                "-q",
                "-n",
                "-t",
                held == null ? "unsafe" : "none",
                "-f",
                "raw",
                "-O",
                "qcow2",
                Files.write(page, header.array()),
                disk);
    }

    /** Also of a disk that a guest is using. */
    public boolean hasSnapshot(Path disk, String name) throws IOException, InterruptedException {
        return run(0, "snapshot", "-l", "-U", options(disk)).contains(" " + name + " ");
    }

    public void takeSnapshot(Path disk, String name) throws IOException, InterruptedException {
        run(Files.size(disk), "snapshot", "-c", name, options(disk));
    }

    public void revert(Path disk, String name) throws IOException, InterruptedException {
        run(Files.size(disk), "snapshot", "-a", name, options(disk));
    }

    public void deleteSnapshot(Path disk, String name) throws IOException, InterruptedException {
        run(Files.size(disk), "snapshot", "-d", name, options(disk));
    }

    /** As the guest sees it. Read from the header, because every boot asks. */
    public static long size(Path disk) throws IOException {
        try (InputStream in = Files.newInputStream(disk)) {
            byte[] header = in.readNBytes(SIZE_IN_HEADER + Long.BYTES);
            if (header.length < SIZE_IN_HEADER + Long.BYTES || !new String(header, 0, 3, US_ASCII).equals("QFI")) {
                throw new IOException(disk + " is not a qcow2 file any more; restore it, or delete the VM");
            }
            return ByteBuffer.wrap(header).getLong(SIZE_IN_HEADER);
        }
    }

    /** Under leases it leaves no dirty pages, which could land after a takeover. */
    private String options(Path disk) {
        ObjectNode node = node(disk, "qcow2");
        node.putObject("cache").put("direct", held != null);
        return "json:" + node;
    }

    /** With no backing file, whatever its header names. */
    private static ObjectNode node(Path file, String format) {
        ObjectNode node = Json.MAPPER.createObjectNode().put("driver", format);
        node.putObject("file").put("driver", "file").put("filename", file.toString());
        return format.equals("qcow2") ? node.putNull("backing") : node;
    }

    private String run(long bytes, Object... arguments) throws IOException, InterruptedException {
        List<String> command = Stream.concat(
                        Stream.concat(wrapper.stream(), Stream.of(program)),
                        Arrays.stream(arguments).map(String::valueOf))
                .toList();
        for (int tried = 1; ; tried++) {
            Programs.Result result = Programs.run(command, timing.forBytes(bytes), held == null ? null : fence(held));
            requireLeases();
            if (result.exitCode() == 0) {
                return result.output();
            }
            boolean mayPass =
                    result.exitCode() == TERMINATED || result.output().contains("Is another process using the image");
            if (tried == TRIES_WHILE_LOCKED || !mayPass) {
                throw new IOException(
                        Path.of(program).getFileName() + " exited with " + result.exitCode() + ": " + result.output());
            }
            Thread.sleep(timing.retry().toMillis());
        }
    }

    private static Programs.Gate fence(HeldLeases leases) {
        return pid -> {
            Optional<ProcessStat> found = new Processes(Path.of("/proc")).find(pid);
            if (found.isEmpty() || !leases.guardAlso(List.of(found.get().id()))) {
                throw new IOException(requireNonNullElse(
                        leases.trouble(), "a program cannot be put under the fence; see the agent's log"));
            }
        };
    }
}

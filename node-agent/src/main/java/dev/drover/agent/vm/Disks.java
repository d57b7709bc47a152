package dev.drover.agent.vm;

import dev.drover.agent.work.AtomicFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Makes VMs' disks with qemu-img. */
final class Disks {
    private static final String DRAFT = "draft-";

    private final VmFiles files;
    private final ImageCache images;
    private final String qemuImg;
    private final Duration deadline;

    Disks(VmFiles files, ImageCache images, String qemuImg, Duration deadline) {
        this.files = files;
        this.images = images;
        this.qemuImg = qemuImg;
        this.deadline = deadline;
    }

    boolean exist(String id, List<Disk> disks) {
        return IntStream.range(0, disks.size()).allMatch(index -> Files.exists(files.disk(id, index)));
    }

    boolean anyExist(String id) throws IOException {
        return !Directories.list(files.home(id), "*.qcow2").isEmpty();
    }

    /** Makes them all afresh. Drafts have a new directory each time, so a dead agent's qemu-img can spoil nothing. */
    void make(String id, List<Disk> disks) throws IOException, InterruptedException {
        discard(id);
        Path drafts = Files.createTempDirectory(files.home(id), DRAFT);
        for (int index = 0; index < disks.size(); index++) {
            Path draft = drafts.resolve(index + ".qcow2");
            create(id, disks.get(index), draft);
            AtomicFiles.sync(draft);
            AtomicFiles.move(draft, files.disk(id, index));
        }
        Files.delete(drafts);
    }

    /** Removes the disks, whole or half made. */
    void discard(String id) throws IOException {
        Directories.clear(files.home(id), "{" + DRAFT + "*,*.qcow2}");
    }

    private void create(String id, Disk disk, Path file) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(qemuImg, "create", "-q", "-f", "qcow2"));
        Disk.Backing backing = disk.backing();
        if (backing != null) {
            images.fetch(backing);
            // A relative name lets the directory move. With -u and a stated format, nothing in the image is read.
            Path image = files.home(id).relativize(files.image(backing.sha256()));
            command.addAll(List.of("-u", "-F", backing.format(), "-b", image.toString()));
        }
        command.addAll(List.of(file.toString(), Long.toString(disk.sizeBytes())));
        Programs.Result result = Programs.run(command, deadline);
        if (result.exitCode() != 0) {
            throw new IOException("qemu-img exited with " + result.exitCode() + ": " + result.output());
        }
    }
}

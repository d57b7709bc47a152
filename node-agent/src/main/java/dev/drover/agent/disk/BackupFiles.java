package dev.drover.agent.disk;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.agent.work.Directories;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.Json;
import dev.drover.protocol.Sha256;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.vm.BackupManifest;
import dev.drover.protocol.api.vm.CdromSpec;
import dev.drover.protocol.api.vm.ContextFile;
import dev.drover.protocol.api.vm.DiskSpec;
import dev.drover.protocol.api.vm.HardwareSpec;
import dev.drover.protocol.api.vm.HardwareSpecBuilder;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.protocol.api.vm.VmSpecBuilder;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;

/** A backup on its VM's host, from when it is made until it has been sent: a directory beside the VM's disks. */
public record BackupFiles(Disks disks, String id, Blueprint vm, long operation) {
    private static final String PREFIX = "backup-";
    private static final Duration KEPT = Duration.ofHours(6);
    private static final int BUFFER_BYTES = 128 << 10;

    /** Takes the place of any earlier one. It must not fill a datastore that guests are writing to. */
    public void begin() throws IOException {
        Datastore store = disks.existing(id, vm);
        Directories.clear(store.home(id), PREFIX + "*");
        long bytes = 0;
        for (Disk disk : Disk.plan(vm)) {
            Disk.Image backing = disk.backing();
            bytes += Files.size(disks.file(store, id, disk)) + (backing == null ? 0 : backing.sizeBytes());
        }
        if (store.home(id).toFile().getUsableSpace() < bytes) {
            throw new IOException(
                    "its datastore lacks the " + Sizes.format(bytes) + " that the backup takes until it is downloaded");
        }
        Files.createDirectory(directory(), Directories.OWNER_ONLY);
    }

    /** What the firmware and the TPM keep is in no snapshot, so it is copied at that moment. */
    public void copyFirmwareState() throws IOException {
        Datastore store = disks.stores().of(vm);
        for (Path file : List.of(store.firmwareVariables(id), store.tpmState(id))) {
            if (Files.exists(file)) {
                Files.write(
                        Files.createFile(directory().resolve(file.getFileName()), AtomicFiles.PRIVATE),
                        Files.readAllBytes(file));
            }
        }
    }

    /** The manifest comes last, and so says that the rest is whole. */
    public void finish(String snapshot, String instanceId, BackupManifest.Consistency consistency)
            throws IOException, InterruptedException {
        Datastore store = disks.stores().of(vm);
        List<DiskSpec> saved = new ArrayList<>();
        for (Disk disk : Disk.plan(vm)) {
            if (disk.swap()) {
                saved.add(new DiskSpec(null, disk.sizeBytes(), false, false, true, null, disk.index()));
                continue;
            }
            String name = "disk" + disk.index() + ".qcow2";
            Disk.Image backing = disk.backing();
            disks.qemuImg(id)
                    .export(
                            disks.file(store, id, disk),
                            disk.readOnly() ? null : snapshot,
                            backing == null ? null : disks.accounts().image(store, id, backing.sha256()),
                            backing == null ? "" : backing.format(),
                            disks.accounts().newFile(id, directory().resolve(name)));
            saved.add(new DiskSpec(name, null, false, disk.readOnly(), false, null, disk.index()));
        }
        List<ContextFile> files = new ArrayList<>();
        for (ContextFile file : vm.spec().files()) {
            String name = "file" + files.size();
            if (file.image() != null) {
                Files.write(
                        Files.createFile(directory().resolve(name), AtomicFiles.PRIVATE),
                        Files.readAllBytes(store.image(vm.image(file.image()).sha256())));
            }
            files.add(file.image() == null ? file : new ContextFile(file.name(), name, null));
        }
        HardwareSpec hardware = vm.spec().hardware();
        VmSpec spec = VmSpecBuilder.builder(vm.spec())
                .disks(saved)
                .cdroms(vm.spec().drives().stream()
                        .map(drive -> CdromSpec.EMPTY)
                        .toList())
                .contextFiles(files.isEmpty() ? null : files)
                .hardware(
                        hardware == null
                                ? null
                                : HardwareSpecBuilder.builder(hardware)
                                        .firmwareVariables(nameIfSaved(store.firmwareVariables(id)))
                                        .tpmState(nameIfSaved(store.tpmState(id)))
                                        .build())
                .build();
        for (Path file : Directories.list(directory(), "*")) {
            AtomicFiles.sync(file);
        }
        AtomicFiles.write(
                directory().resolve(BackupManifest.NAME),
                Json.bytes(new BackupManifest(BackupManifest.VERSION, spec, vm.nics(), instanceId, consistency)));
    }

    private @Nullable String nameIfSaved(Path file) throws IOException {
        return directory().resolve(file.getFileName()).toFile().length() > 0
                ? file.getFileName().toString()
                : null;
    }

    public void requireWhole() throws IOException {
        if (!Files.exists(directory().resolve(BackupManifest.NAME))) {
            throw new IOException("It has no such backup: that is not finished, was downloaded, or is over "
                    + KEPT.toHours() + " hours old. Make another.");
        }
    }

    /** It does not close the stream. */
    public void writeTo(OutputStream out) throws IOException {
        ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(out, BUFFER_BYTES));
        zip.setLevel(Deflater.NO_COMPRESSION);
        StringBuilder checksums = new StringBuilder();
        for (Path file : Directories.list(directory(), "*").stream()
                .sorted(Comparator.comparing((Path each) -> !each.endsWith(BackupManifest.NAME))
                        .thenComparing(each -> each))
                .toList()) {
            zip.putNextEntry(new ZipEntry(file.getFileName().toString()));
            MessageDigest digest = Sha256.digest();
            try (InputStream in = new DigestInputStream(Files.newInputStream(file), digest)) {
                in.transferTo(zip);
            }
            checksums
                    .append(HexFormat.of().formatHex(digest.digest()))
                    .append("  ")
                    .append(file.getFileName())
                    .append('\n');
        }
        zip.putNextEntry(new ZipEntry(BackupManifest.CHECKSUMS));
        zip.write(checksums.toString().getBytes(UTF_8));
        zip.finish();
        zip.flush();
    }

    public void remove() throws IOException {
        Directories.clear(disks.stores().of(vm).home(id), PREFIX + operation);
    }

    /** Removes those of a VM that nobody has come for. */
    public static void sweep(Path home, Instant now) throws IOException {
        for (Path backup : Directories.list(home, PREFIX + "*")) {
            Path manifest = backup.resolve(BackupManifest.NAME);
            if (Files.exists(manifest)
                    && Files.getLastModifiedTime(manifest)
                            .toInstant()
                            .plus(KEPT)
                            .isBefore(now)) {
                Directories.remove(backup);
            }
        }
    }

    private Path directory() throws IOException {
        return disks.stores().of(vm).home(id).resolve(PREFIX + operation);
    }
}

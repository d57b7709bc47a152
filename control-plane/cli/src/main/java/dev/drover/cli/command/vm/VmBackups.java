package dev.drover.cli.command.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.client.Request;
import dev.drover.cli.image.Download;
import dev.drover.cli.image.Upload;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.api.vm.BackupManifest;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/** {@code vm backup} and {@code vm restore}. */
final class VmBackups {
    private static final Option TO = Option.of("--to", "FILE", "The file to write, which must not exist (required)");
    private static final Option SAME = Option.flag(
            "--keep-identity",
            "Give it the addresses, MACs, host keys and machine id of the original, which must be gone");

    private static final int MOST_TEXT_BYTES = 2 << 20;

    private VmBackups() {}

    static List<Command> table() {
        return List.of(
                Command.of(
                        "vm backup VM",
                        "Save a running or stopped VM as one file, with all its disks as they are at one instant",
                        "web-1 --to web-1.backup",
                        VmBackups::backUp,
                        TO),
                Command.of(
                        "vm restore FILE",
                        "Create a VM from a backup, on any cluster, and print its id",
                        "web-1.backup --name web-2 --wait",
                        VmBackups::restore,
                        VmFromFiles.options(SAME)));
    }

    private static int backUp(Invocation call) throws IOException {
        String name = call.arguments().text(TO);
        if (name == null) {
            throw Failure.usage("A backup needs a file. Give --to FILE.");
        }
        Download download = new Download(call, name).toNewFile();
        Document vm = VmOperations.finished(call, call.client().send(Request.post("vms", call.operand(0), "backups")));
        download.of(
                Request.get(
                                "vms",
                                vm.text("id"),
                                "backups",
                                vm.object("operation").text("number"))
                        .waiting(Duration.ofMinutes(1)),
                file -> {
                    call.terminal().progress("Checking " + name);
                    try (ZipFile backup = open("What arrived", file)) {
                        if (JsonText.read(small("What arrived", backup, BackupManifest.NAME), name)
                                .text("consistency")
                                .equals(BackupManifest.Consistency.AS_AFTER_A_CRASH.name())) {
                            call.terminal()
                                    .warn(
                                            "no guest agent answered, so its file systems are saved as after a power cut. Install qemu-guest-agent in the guest to have them frozen.");
                        }
                        requireWhole("What arrived", backup);
                    }
                });
        call.print(vm, unused -> Text.harmless("VM " + vm.text("id") + " is backed up in " + name) + "\n");
        return 0;
    }

    private static int restore(Invocation call) throws IOException {
        String name = call.operand(0);
        try (ZipFile backup = open(name, call.environment().path(name))) {
            call.terminal().progress("Checking " + name);
            requireWhole(name, backup);
            Map<String, String> checksums = checksums(name, backup);
            Document manifest = JsonText.read(small(name, backup, BackupManifest.NAME), name);
            if (manifest.number("version") > BackupManifest.VERSION) {
                throw Failure.failed(name + " was made by a newer Drover. Restore it with that version.");
            }
            return new VmFromFiles(call).create(spec(manifest, call.arguments().has(SAME)), (file, post) -> {
                ZipEntry entry = entry(name, backup, file);
                // The server holds what it gets against this.
                Upload.of(name, () -> backup.getInputStream(entry), entry.getSize(), call.terminal())
                        .send(call.client(), post.query("sha256", checksums.getOrDefault(file, "0".repeat(64))));
            });
        }
    }

    /** Without what belongs to the cluster that it ran on. A VM with a new identity must not run its user data a second time. */
    private static Document spec(Document manifest, boolean sameIdentity) {
        Document spec = manifest.object("spec")
                .without(
                        "datastore",
                        "leases",
                        "account",
                        "reservation",
                        "pools",
                        "notices",
                        "held",
                        "requirements",
                        "rank");
        List<Document> leases = manifest.list("nics", Document.class);
        List<Document> cards = new ArrayList<>(spec.list("nics", Document.class));
        for (int index = 0; index < Math.min(cards.size(), leases.size()); index++) {
            Document card = cards.get(index)
                    .without("ip", "mac")
                    .with("model", leases.get(index).find("model"));
            cards.set(
                    index,
                    sameIdentity
                            ? card.with("ip", leases.get(index).find("ip"))
                                    .with("mac", leases.get(index).find("mac"))
                            : card);
        }
        boolean hasSeed = spec.has("cloudInit") || (!cards.isEmpty() && !spec.has("context"));
        Document seed = spec.object("cloudInit");
        return spec.with("nics", cards)
                .with(
                        "cloudInit",
                        !hasSeed
                                ? null
                                : sameIdentity
                                        ? seed.with("instanceId", manifest.find("instanceId"))
                                        : seed.without("userData", "instanceId"));
    }

    private static void requireWhole(String what, ZipFile backup) throws IOException {
        try {
            Map<String, String> checksums = checksums(what, backup);
            for (ZipEntry entry : Collections.list(backup.entries())) {
                if (!entry.getName().equals(BackupManifest.CHECKSUMS)
                        && !Download.sha256(backup.getInputStream(entry)).equals(checksums.remove(entry.getName()))) {
                    throw damaged(what);
                }
            }
            if (!checksums.isEmpty()) {
                throw damaged(what);
            }
        } catch (ZipException | EOFException e) {
            throw damaged(what);
        }
    }

    private static ZipFile open(String what, Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw Failure.failed(what + " is not a file. Name one that 'drover vm backup' wrote.");
        }
        try {
            return new ZipFile(file.toFile());
        } catch (ZipException e) {
            throw damaged(what);
        }
    }

    private static Map<String, String> checksums(String what, ZipFile backup) throws IOException {
        Map<String, String> checksums = new LinkedHashMap<>();
        new String(small(what, backup, BackupManifest.CHECKSUMS), UTF_8)
                .lines()
                .map(line -> line.split("  ", 2))
                .forEach(line -> checksums.put(line[line.length - 1], line[0]));
        return checksums;
    }

    private static byte[] small(String what, ZipFile backup, String name) throws IOException {
        try (InputStream in = backup.getInputStream(entry(what, backup, name))) {
            return in.readNBytes(MOST_TEXT_BYTES);
        }
    }

    private static ZipEntry entry(String what, ZipFile backup, String name) {
        return Optional.ofNullable(backup.getEntry(name)).orElseThrow(() -> damaged(what));
    }

    private static Failure damaged(String what) {
        return Failure.failed(what + " is not a whole backup of a VM. Copy it or make it again.");
    }
}

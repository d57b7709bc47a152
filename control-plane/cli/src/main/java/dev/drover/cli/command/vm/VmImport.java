package dev.drover.cli.command.vm;

import dev.drover.cli.image.Converter;
import dev.drover.cli.image.Download;
import dev.drover.cli.image.Upload;
import dev.drover.cli.ovf.Appliance;
import dev.drover.cli.ovf.Ovf;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** {@code vm import}. */
final class VmImport {
    private VmImport() {}

    static Command command() {
        return Command.of(
                "vm import FILE",
                "Create a VM from an OVA, or from an OVF and the disks beside it, and print its id",
                "mail.ova --network office --wait",
                VmImport::run,
                VmFromFiles.options());
    }

    private static int run(Invocation call) throws IOException {
        try (Appliance appliance =
                new Appliance(call.operand(0), call.environment().path(call.operand(0)))) {
            Ovf ovf = appliance.describe();
            ovf.warnings().forEach(call.terminal()::warn);
            return new VmFromFiles(call).create(ovf.spec(), (file, post) -> {
                try (Converter converter = new Converter(call.environment(), call.terminal())) {
                    Path packed = converter.newFile();
                    call.terminal().progress("Unpacking " + file);
                    appliance.extract(file, ovf.compressed().contains(file), packed);
                    Path disk = converter.convertOwn(file, packed);
                    Upload.of(file, disk, call.terminal())
                            .send(call.client(), post.query("sha256", Download.sha256(Files.newInputStream(disk))));
                }
            });
        }
    }
}

package dev.drover.cli.command.vm;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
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
import java.util.ArrayList;
import java.util.List;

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
            return new VmFromFiles(call).create(withUsableMacs(call, ovf.spec()), (file, post) -> {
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

    /** A MAC keeps a guest's address only where Drover gives out none, and elsewhere few may choose one. */
    private static Document withUsableMacs(Invocation call, Document spec) {
        if (!spec.has("nics")
                || call.arguments().has(VmOptions.NO_NETWORK)
                || call.arguments().has(VmOptions.MAC)) {
            return spec;
        }
        List<String> unmanaged = call.client().list(Request.get("networks")).stream()
                .filter(network -> network.object("spec").is("unmanaged"))
                .map(network -> network.text("name"))
                .toList();
        List<String> named = call.arguments().all(VmOptions.NETWORK);
        List<Document> cards = new ArrayList<>(spec.list("nics", Document.class));
        for (int index = 0; index < cards.size(); index++) {
            Document card = cards.get(index);
            if (card.has("mac")
                    && !unmanaged.contains(index < named.size() ? named.get(index) : card.text("network"))) {
                call.terminal()
                        .warn("the MAC " + card.text("mac")
                                + " is not kept, as its network is not an unmanaged one. Give --mac to keep it.");
                cards.set(index, card.without("mac"));
            }
        }
        return spec.with("nics", cards);
    }
}

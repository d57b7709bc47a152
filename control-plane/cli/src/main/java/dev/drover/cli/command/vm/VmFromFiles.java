package dev.drover.cli.command.vm;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.command.SharingOptions;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.vm.NicSpec;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/** Creates a VM whose disks are uploaded for it, as images that go when the VM does. */
final class VmFromFiles {
    private final Invocation call;
    private final String prefix = "upload-" + Request.randomKey().substring(0, 12) + "-";
    private final Map<String, String> uploaded = new LinkedHashMap<>();

    /** Sends the file of this name, with the request that it is given. */
    interface Sender {
        void send(String file, Request post) throws IOException;
    }

    VmFromFiles(Invocation call) {
        this.call = call;
    }

    static Option[] options(Option... own) {
        List<Option> all = new ArrayList<>(List.of(own));
        all.addAll(VmOptions.ALL);
        all.removeAll(List.of(VmOptions.IMAGE, VmOptions.TEMPLATE));
        all.addAll(SharingOptions.ALL);
        all.addAll(List.of(VmCreate.WAIT, SharedOptions.DRY_RUN));
        return all.toArray(new Option[0]);
    }

    /** Each image that the spec names is a file. All that can be is checked before the first is sent. */
    int create(Document described, Sender sender) throws IOException {
        Arguments given = call.arguments();
        VmOptions options = new VmOptions(given, call.environment());
        Document planned =
                SharingOptions.over(options.overCardsKept(renamed(described, (file, isDisk) -> name(file))), given);
        VmSpec spec = Workloads.asServerReads(planned, VmSpec.class).checked();
        if (!given.has(SharedOptions.DRY_RUN)) {
            spec.cards().forEach(this::requireKnown);
        }
        try {
            if (!given.has(SharedOptions.DRY_RUN)) {
                Map<String, Boolean> files = new LinkedHashMap<>();
                renamed(described, (file, isDisk) -> {
                    files.put(file, isDisk);
                    return file;
                });
                for (Map.Entry<String, Boolean> file : files.entrySet()) {
                    sender.send(
                            file.getKey(),
                            Request.post("images")
                                    .query("name", name(file.getKey()))
                                    .query("temporary", true)
                                    .query("file", !file.getValue()));
                }
            }
            return VmCreate.create(call, List.of(planned));
        } catch (Failure | IOException e) {
            uploaded.values().forEach(this::discard);
            throw e;
        }
    }

    private String name(String file) {
        return uploaded.computeIfAbsent(file, first -> prefix + uploaded.size());
    }

    private static Document renamed(Document spec, BiFunction<String, Boolean, String> image) {
        Document hardware = spec.object("hardware");
        for (String field : List.of("firmwareVariables", "tpmState")) {
            hardware = hardware.with(field, hardware.has(field) ? image.apply(hardware.text(field), false) : null);
        }
        Document all = spec.with("hardware", spec.has("hardware") ? hardware : null);
        for (String list : List.of("disks", "contextFiles")) {
            all = all.with(
                    list,
                    !spec.has(list)
                            ? null
                            : spec.list(list, Document.class).stream()
                                    .map(item -> item.with(
                                            "image",
                                            item.has("image")
                                                    ? image.apply(item.text("image"), list.equals("disks"))
                                                    : null))
                                    .toList());
        }
        return all;
    }

    private void requireKnown(NicSpec card) {
        requireKnown("networks", card.network(), "Give --network for each of the VM's cards, or --no-network.");
        card.firewallNames().forEach(name -> requireKnown("firewalls", name, "Create it, or give --firewall."));
    }

    private void requireKnown(String collection, String name, String remedy) {
        try {
            call.client().send(Request.get(collection, name));
        } catch (Failure e) {
            throw e.status() == Failure.FAILED ? Failure.failed(e.getMessage() + " " + remedy) : e;
        }
    }

    /** One that stays goes by itself within a day, and one that a VM has taken is refused. */
    private void discard(String image) {
        try {
            Request once = Request.delete("images", image);
            call.client().send(once.within(once.timeout(), Duration.ZERO));
        } catch (Failure e) {
            call.terminal().progress("Left " + image + ": " + e.getMessage());
        }
    }
}

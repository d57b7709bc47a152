package dev.drover.cli.command.vm;

import dev.drover.cli.client.Batch;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.command.SharingOptions;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.reading.SpecFile;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.template.Template;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** {@code vm create}: one VM or many, from an image or a file, with the options laid over it. */
final class VmCreate {
    private static final Option COUNT =
            Option.of("--count", "N", "Create this many; their names end in -1, -2 and so on");
    static final Option WAIT = Option.flag("--wait", "Wait until each runs, and exit 1 if one does not");

    private VmCreate() {}

    static Command command() {
        List<Option> options = new ArrayList<>(VmOptions.ALL);
        options.addAll(SharingOptions.ALL);
        options.addAll(List.of(COUNT, WAIT, SharedOptions.DRY_RUN, SharedOptions.KEY));
        return Command.of(
                "vm create (FILE | --image NAME | --template NAME | --cdrom IMAGE)",
                "Create VMs from an image, a template, an installer's CD or a JSON spec, and print their ids",
                "--image debian --name web --count 3 --memory 1G --network office --ssh-key id_ed25519.pub --wait",
                call -> create(call, specs(call)),
                options.toArray(new Option[0]));
    }

    static int create(Invocation call, List<Document> specs) {
        Arguments given = call.arguments();
        String key = given.read(SharedOptions.KEY, Values::key);

        if (given.has(WAIT) && specs.get(0).is("held")) {
            throw Failure.usage(
                    "A held VM does not start, so --wait would never end. Leave it out, and use 'drover vm release --wait'.");
        }
        if (given.has(SharedOptions.DRY_RUN)) {
            specs.forEach(spec -> Workloads.asServerReads(spec, VmSpec.class).checked());
            call.terminal().println(JsonText.pretty(specs));
            return 0;
        }
        List<Document> vms = new ArrayList<>();
        try {
            create(call, specs, key, vms);
            if (given.has(WAIT)) {
                vms.replaceAll(
                        vm -> Workloads.VMS.await(call, vm.text("id"), Workloads.VM_SETTLED, Workloads.deadline(call)));
                vms.forEach(vm -> call.terminal().note(Workloads.VMS.describe(vm)));
            }
        } finally {
            // Also after a failure part of the way, so that no VM is made without its id being told.
            if (call.json() && !vms.isEmpty()) {
                call.terminal().println(JsonText.pretty(given.has(COUNT) ? vms : vms.get(0)));
            }
        }
        return !given.has(WAIT) || vms.stream().allMatch(vm -> vm.text("state").equals("running")) ? 0 : Failure.FAILED;
    }

    private static void create(Invocation call, List<Document> specs, @Nullable String key, List<Document> vms) {
        String batch = key == null ? Request.randomKey() : key;
        List<Request> requests = new ArrayList<>();
        for (Document spec : specs) {
            requests.add(Request.post("vms").body(spec).once(new Request.Key(batch, requests.size())));
        }
        Batch.send(call.client(), requests, vm -> {
            vms.add(vm);
            if (!call.json()) {
                call.terminal().println(vm.text("id"));
            }
        });
        if (!vms.isEmpty() && vms.get(0).object("spec").has("name")) {
            warnOfNamesakes(call, vms.get(0));
        }
    }

    private static void warnOfNamesakes(Invocation call, Document vm) {
        String name = vm.object("spec").text("name");
        List<String> ids =
                call.client().list(Request.get("vms").query("name", name).query("owner", vm.text("owner"))).stream()
                        .filter(other -> !other.text("state").equals("deleted"))
                        .map(other -> other.text("id"))
                        .toList();
        if (ids.size() > 1) {
            call.terminal()
                    .warn("you now have " + ids.size() + " VMs named " + name + " ("
                            + Text.shortened(String.join(", ", ids), 80) + "), so commands need their ids.");
        }
    }

    /** By at most one file, and the options. */
    static Document described(Invocation call, List<String> files) {
        Arguments given = call.arguments();
        int sources = files.size() + (given.has(VmOptions.IMAGE) ? 1 : 0) + (given.has(VmOptions.TEMPLATE) ? 1 : 0);
        if (sources > 1 || (sources == 0 && !given.has(VmOptions.CDROM) && !given.has(VmOptions.VOLUME))) {
            throw Failure.usage(
                    "A VM is made from one file, from --image or from --template. Give exactly one, as in 'drover vm create --image NAME'.");
        }
        VmOptions options = new VmOptions(given, call.environment());
        String template = given.text(VmOptions.TEMPLATE);
        Document base = template != null
                ? call.client().send(Request.get("templates", template)).object("spec")
                : files.isEmpty() ? Document.empty() : read(call, files.get(0), options);
        return SharingOptions.over(options.over(base), given);
    }

    private static List<Document> specs(Invocation call) {
        Long count = call.arguments().read(COUNT, Values.whole(1, 10_000));
        Document spec = described(call, call.arguments().operands());
        if (count == null) {
            return List.of(spec);
        } else if (count > 1
                && spec.list("nics", Document.class).stream().anyMatch(nic -> nic.has("ip") || nic.has("mac"))) {
            throw Failure.usage("Several VMs cannot have one address. Leave out the IP and the MAC, or --count.");
        } else if (count > 1 && spec.list("disks", Document.class).stream().anyMatch(disk -> disk.has("volume"))) {
            throw Failure.usage("Several VMs cannot have one volume. Leave it out, or --count.");
        }
        return IntStream.rangeClosed(1, count.intValue())
                .mapToObj(n -> numbered(spec, n))
                .toList();
    }

    private static Document read(Invocation call, String name, VmOptions options) {
        SpecFile file = SpecFile.read(
                call.environment(), name, "Name an OpenNebula template or a JSON spec, or give --image NAME.");
        if (file.isJson() || file.text().stripLeading().startsWith("{")) {
            return file.json();
        }
        Template template =
                Template.read(file.name().equals("-") ? "The input" : file.name(), file.text(), options.overrides());
        template.warnings().forEach(call.terminal()::warn);
        Document spec = template.spec();
        return spec.with(
                "contextFiles",
                !spec.has("contextFiles")
                        ? null
                        : spec.list("contextFiles", Document.class).stream()
                                .map(each -> each.has("path")
                                        ? each.without("path").with("base64", encoded(call, each.text("path")))
                                        : each)
                                .toList());
    }

    private static String encoded(Invocation call, String path) {
        String remedy = " Add it with 'drover image add --file', and name it in FILES_DS.";
        try (InputStream in = Files.newInputStream(call.environment().path(path))) {
            byte[] bytes = in.readNBytes(VmSpec.MOST_BYTES / 2 + 1);
            if (bytes.length > VmSpec.MOST_BYTES / 2) {
                throw Failure.failed("CONTEXT/FILES names " + path + ", which is over "
                        + Sizes.format(VmSpec.MOST_BYTES / 2) + "." + remedy);
            }
            return Base64.getEncoder().encodeToString(bytes);
        } catch (IOException | InvalidPathException e) {
            throw Failure.failed("CONTEXT/FILES names " + Checks.shortened(path)
                    + ", which cannot be read on this machine." + remedy);
        }
    }

    private static Document numbered(Document spec, int n) {
        Document seed = spec.object("cloudInit");
        Document context = spec.object("context");
        // One that is made from $NAME or $VMID differs already.
        boolean fixed = context.text("SET_HOSTNAME").matches("[\\w.-]+");
        return spec.with("name", spec.has("name") ? spec.text("name") + "-" + n : null)
                .with(
                        "cloudInit",
                        seed.has("hostname") ? seed.with("hostname", numbered(seed.text("hostname"), n)) : null)
                .with(
                        "context",
                        fixed ? context.with("SET_HOSTNAME", numbered(context.text("SET_HOSTNAME"), n)) : null);
    }

    private static String numbered(String hostname, int n) {
        return hostname.replaceFirst("^[^.]*", "$0-" + n);
    }
}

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
import dev.drover.protocol.api.vm.VmSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** {@code vm create}: one VM or many, from an image or a file, with the options laid over it. */
final class VmCreate {
    private static final Option COUNT =
            Option.of("--count", "N", "Create this many; their names end in -1, -2 and so on");
    private static final Option WAIT = Option.flag("--wait", "Wait until each runs, and exit 1 if one does not");

    private VmCreate() {}

    static Command command() {
        List<Option> options = new ArrayList<>(VmOptions.ALL);
        options.addAll(SharingOptions.ALL);
        options.addAll(List.of(COUNT, WAIT, SharedOptions.DRY_RUN, SharedOptions.KEY));
        return Command.of(
                "vm create (FILE | --image NAME)",
                "Create VMs from an image, an OpenNebula template or a JSON spec, and print their ids",
                "--image debian --name web --count 3 --memory 1G --network office --ssh-key id_ed25519.pub --wait",
                VmCreate::run,
                options.toArray(new Option[0]));
    }

    private static int run(Invocation call) {
        Arguments given = call.arguments();
        String key = given.read(SharedOptions.KEY, Values::key);
        List<Document> specs = specs(call);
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

    private static List<Document> specs(Invocation call) {
        Arguments given = call.arguments();
        if (given.operands().size() != (given.has(VmOptions.IMAGE) ? 0 : 1)) {
            throw Failure.usage(
                    "A VM is made from one file or from --image. Give exactly one, as in 'drover vm create --image NAME'.");
        }
        Long count = given.read(COUNT, Values.whole(1, 10_000));
        VmOptions options = new VmOptions(given, call.environment());
        Document spec = SharingOptions.over(
                options.over(given.has(VmOptions.IMAGE) ? Document.empty() : read(call, options)), given);
        if (count == null) {
            return List.of(spec);
        } else if (count > 1 && spec.list("nics", Document.class).stream().anyMatch(nic -> nic.has("ip"))) {
            throw Failure.usage("Several VMs cannot have one address. Leave out the IP, or --count.");
        }
        return IntStream.rangeClosed(1, count.intValue())
                .mapToObj(n -> numbered(spec, n))
                .toList();
    }

    private static Document read(Invocation call, VmOptions options) {
        SpecFile file = SpecFile.read(
                call.environment(),
                call.operand(0),
                "Name an OpenNebula template or a JSON spec, or give --image NAME.");
        if (file.isJson() || file.text().stripLeading().startsWith("{")) {
            return file.json();
        }
        Template template =
                Template.read(file.name().equals("-") ? "The input" : file.name(), file.text(), options.overrides());
        template.warnings().forEach(call.terminal()::warn);
        return template.spec();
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

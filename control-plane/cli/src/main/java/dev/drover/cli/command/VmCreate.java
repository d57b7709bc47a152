package dev.drover.cli.command;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.VmSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** {@code vm create}: one VM or many, from an image or a JSON file, with the options laid over it. */
final class VmCreate {
    private static final Option IMAGE = Option.of("--image", "NAME", "Boot from a linked clone of this image");
    private static final Option COUNT =
            Option.of("--count", "N", "Create this many; their names end in -1, -2 and so on");
    private static final Option CPUS =
            Option.of("--cpus", "N", "The host's CPUs to reserve, such as 2 or 0.1 (default 1)");
    private static final Option VCPUS =
            Option.of("--vcpus", "N", "Processors that the guest sees (default: --cpus, rounded up)");
    private static final Option MEMORY = Option.of("--memory", "SIZE", "The guest's memory (default 512M)");
    private static final Option WAIT = Option.flag("--wait", "Wait until each runs, and exit 1 if one does not");

    private VmCreate() {}

    static Command command() {
        return Command.of(
                "vm create (FILE | --image NAME)",
                "Create VMs from an image or a JSON spec, and print their ids",
                "--image debian --name web --count 3 --memory 1G --wait",
                VmCreate::run,
                IMAGE,
                Workloads.NAME,
                COUNT,
                CPUS,
                VCPUS,
                MEMORY,
                WAIT,
                Workloads.DRY_RUN,
                Workloads.KEY);
    }

    private static int run(Invocation call) {
        Arguments given = call.arguments();
        String key = given.read(Workloads.KEY, Values::key);
        List<Document> specs = specs(given, call.environment());
        if (given.has(Workloads.DRY_RUN)) {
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
        for (Document spec : specs) {
            Document vm = call.client().send(Request.post("vms").body(spec).once(new Request.Key(batch, vms.size())));
            vms.add(vm);
            if (!call.json()) {
                call.terminal().println(vm.text("id"));
            }
        }
    }

    private static List<Document> specs(Arguments given, Environment environment) {
        if (given.operands().size() != (given.has(IMAGE) ? 0 : 1)) {
            throw Failure.usage(
                    "A VM is made from one file or from --image. Give exactly one, as in 'drover vm create --image NAME'.");
        }
        Document base = given.has(IMAGE)
                ? Document.empty().with("disks", List.of(Document.empty().with("image", given.text(IMAGE))))
                : SpecFile.read(environment, given.operands().get(0), "Name a JSON spec, or give --image NAME.")
                        .json();
        Document spec = base.with("name", given.text(Workloads.NAME))
                .with("cpus", given.read(CPUS, Values::cpus))
                .with("vcpus", given.read(VCPUS, Values.whole(1, 255)))
                .with("memoryBytes", given.read(MEMORY, Values::memory));
        Long count = given.read(COUNT, Values.whole(1, 10_000));
        if (count == null) {
            return List.of(spec);
        }
        return IntStream.rangeClosed(1, count.intValue())
                .mapToObj(n -> spec.with("name", spec.has("name") ? spec.text("name") + "-" + n : null))
                .toList();
    }
}

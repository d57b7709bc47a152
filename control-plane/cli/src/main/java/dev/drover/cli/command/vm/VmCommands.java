package dev.drover.cli.command.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.command.Views;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.Durations;
import dev.drover.protocol.api.vm.VmState;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** {@code drover vm}. */
public final class VmCommands {
    private static final Option ALL = Option.flag("--all", "Deleted VMs too").or("-a");
    private static final Option STATE =
            Option.of("--state", "STATES", "Only those in these states, such as stopped,failed");
    private static final Option UNTIL = Option.of("--state", "STATES", "Wait for one of these instead of running");
    static final Option GRACE = Option.of("--grace", "DURATION", "How long the guest has to power off (default 30s)");
    static final Option FORCE = Option.flag("--force", "Pull the plug at once");
    private static final Option WAIT = Option.flag("--wait", "Return only when it is done");

    private static final Option CPUS = Option.of("--cpus", "N", "The host's CPUs to reserve");
    private static final Option VCPUS = Option.of(
            "--vcpus",
            "N",
            "Processors that the guest sees (default: they follow --cpus, unless they were chosen apart)");
    private static final Option MEMORY = Option.of("--memory", "SIZE", "The guest's memory");
    private static final Option DISK_SIZE = Option.of("--disk-size", "SIZE", "Grow a disk to this size");
    static final Option DISK = Option.of("--disk", "N", "Which disk, by its number (default 0)");

    private static final Option SSH = Option.flag("--ssh", "Wait until the guest's SSH server answers");

    private static final Option LINGER =
            Option.of("--linger", "DURATION", "When piped input has ended, leave after this much silence (default 2s)");

    private VmCommands() {}

    public static List<Command> table() {
        return List.of(
                VmCreate.command(),
                Command.of(
                        "vm list",
                        "List the VMs that have not been deleted",
                        "--state running",
                        VmCommands::list,
                        ALL,
                        STATE,
                        SharedOptions.HOST),
                Command.of("vm show VM...", "Show a VM", "web-1", VmCommands::show),
                Command.of(
                        "vm wait VM...",
                        "Wait for VMs to run, and exit 1 if one does not",
                        "web-1 --state stopped --timeout 2m",
                        VmCommands::await,
                        UNTIL,
                        SSH,
                        SharedOptions.TIMEOUT),
                Command.of("vm events VM", "Show a VM's history", "web-1", Workloads.VMS::events),
                Command.of("vm why VM...", "Say what keeps a VM pending", "web-1", Workloads.VMS::why),
                Command.of(
                        "vm console VM",
                        "Attach to a guest's serial port; Ctrl-] leaves",
                        "web-1",
                        call -> new SerialConsole(call, call.arguments().read(LINGER, Durations::parse)).run(),
                        LINGER),
                Command.of(
                        "vm console-log VM",
                        "Print what a guest wrote to its serial port",
                        "-f web-1",
                        VmCommands::consoleLog,
                        SharedOptions.FOLLOW),
                Command.of(
                        "vm stop VM...",
                        "Power VMs off, keeping their disks",
                        "web-1 --grace 2m --wait",
                        VmCommands::stop,
                        GRACE,
                        FORCE,
                        WAIT),
                Command.of("vm start VM...", "Start stopped VMs", "web-1 --wait", call -> run(call, "start"), WAIT),
                Command.of("vm hold VM...", "Keep pending VMs from being placed", "web-1", VmCommands::hold),
                Command.of(
                        "vm release VM...",
                        "Let held VMs be placed",
                        "web-1 --wait",
                        call -> run(call, "release"),
                        WAIT),
                VmSet.command(),
                Command.of(
                        "vm resize VM...",
                        "Change the size of stopped VMs, or grow a disk of any",
                        "web-1 --memory 4G --disk-size 40G",
                        VmCommands::resize,
                        CPUS,
                        VCPUS,
                        MEMORY,
                        DISK_SIZE,
                        DISK),
                Command.of(
                        "vm delete VM...",
                        "Power VMs off at once and remove their disks",
                        "web-1 web-2",
                        VmCommands::delete,
                        WAIT));
    }

    private static int list(Invocation call) {
        Arguments given = call.arguments();
        List<String> states = given.read(STATE, text -> Values.states(text, VmState.values()));
        if (states == null && !given.has(ALL)) {
            states = Arrays.stream(VmState.values())
                    .filter(state -> state != VmState.DELETED)
                    .map(VmState::toString)
                    .toList();
        }
        Request request = Request.get("vms")
                .query("state", states == null ? null : String.join(",", states))
                .query("host", given.text(SharedOptions.HOST));
        call.print(call.client().list(request), VmViews::vms);
        return 0;
    }

    private static int show(Invocation call) {
        return Each.run(call, id -> call.client().send(Request.get("vms", id)), VmViews::vm);
    }

    private static int await(Invocation call) {
        if (call.arguments().has(SSH)) {
            if (call.arguments().has(UNTIL)) {
                throw Failure.usage("Only a running guest answers. Give --ssh or --state.");
            }
            Instant end = Workloads.deadline(call);
            return Each.run(
                    call, id -> GuestSsh.await(call, id, end).vm(), vm -> "VM " + vm.text("id") + " answers SSH\n");
        }
        List<String> asked = call.arguments().read(UNTIL, text -> Values.states(text, VmState.values()));
        List<String> wanted = requireNonNullElse(asked, List.of("running"));
        List<String> until = asked == null
                ? Workloads.VM_SETTLED
                : Stream.concat(
                                asked.stream(),
                                asked.contains("deleted") ? Stream.empty() : Stream.of("failed", "deleted"))
                        .distinct()
                        .toList();
        Instant deadline = Workloads.deadline(call);
        return Each.run(
                call,
                id -> Workloads.VMS.await(call, id, until, deadline),
                vm -> wanted.contains(vm.text("state")),
                Workloads.VMS::line);
    }

    private static int consoleLog(Invocation call) {
        return Workloads.copyLog(call, Request.get("vms", call.operand(0), "console-log"));
    }

    /** The body of a stop or a reboot. */
    static Document grace(Arguments given) {
        if (given.has(FORCE) && given.has(GRACE)) {
            throw Failure.usage("--force leaves no time for --grace. Give only one of them.");
        }
        return Document.empty()
                .with("graceSeconds", given.has(FORCE) ? Long.valueOf(0) : given.read(GRACE, Values::seconds));
    }

    private static int stop(Invocation call) {
        Document body = grace(call.arguments());
        return act(
                call,
                call.arguments().has(WAIT),
                id -> Request.post("vms", id, "stop").body(body),
                List.of("stopped", "failed", "deleted"),
                vm -> true);
    }

    private static int run(Invocation call, String verb) {
        return act(
                call,
                call.arguments().has(WAIT),
                id -> Request.post("vms", id, verb),
                Workloads.VM_SETTLED,
                vm -> vm.text("state").equals("running"));
    }

    private static int hold(Invocation call) {
        return Each.run(call, id -> call.client().send(Request.post("vms", id, "hold")), Workloads.VMS::line);
    }

    private static int resize(Invocation call) {
        Arguments given = call.arguments();
        Document body = Document.empty()
                .with("cpus", given.read(CPUS, Values::cpus))
                .with("vcpus", given.read(VCPUS, Values.whole(1, 255)))
                .with("memoryBytes", given.read(MEMORY, Values::memory))
                .with("disk", given.read(DISK, Values.whole(0, 15)))
                .with("diskSizeBytes", given.read(DISK_SIZE, Values::memory));
        if (given.has(DISK) && !given.has(DISK_SIZE)) {
            throw Failure.usage("--disk only says which disk is to grow. Give its --disk-size.");
        } else if (body.fields().isEmpty()) {
            throw Failure.usage("There is nothing to resize. Give --cpus, --vcpus, --memory or --disk-size.");
        }
        return Each.run(
                call,
                id -> {
                    Document vm =
                            call.client().send(Request.post("vms", id, "resize").body(body));
                    return Views.isBusy(vm) ? VmOperations.finished(call, vm) : vm;
                },
                vm -> "VM " + vm.text("id") + " is resized\n");
    }

    private static int delete(Invocation call) {
        return act(
                call,
                call.arguments().has(WAIT),
                id -> Request.post("vms", id, "delete"),
                List.of("deleted"),
                vm -> true);
    }

    static int act(
            Invocation call,
            boolean waits,
            Function<String, Request> order,
            List<String> until,
            Predicate<Document> good) {
        if (!waits) {
            return Each.run(call, id -> call.client().send(order.apply(id)), Workloads.VMS::line);
        }
        Instant deadline = Workloads.deadline(call);
        Function<String, Document> ordered = Each.orderAll(call, order);
        return Each.run(
                call,
                operand -> Workloads.VMS.await(call, ordered.apply(operand).text("id"), until, deadline),
                good,
                Workloads.VMS::line);
    }
}

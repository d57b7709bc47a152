package dev.drover.cli.command;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.VmState;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** {@code drover vm}. */
public final class VmCommands {
    private static final Option ALL = Option.flag("--all", "Deleted VMs too").or("-a");
    private static final Option STATE =
            Option.of("--state", "STATES", "Only those in these states, such as stopped,failed");
    private static final Option UNTIL = Option.of("--state", "STATES", "Wait for one of these instead of running");
    private static final Option GRACE =
            Option.of("--grace", "DURATION", "How long the guest has to power off (default 30s)");
    private static final Option FORCE = Option.flag("--force", "Pull the plug at once");
    private static final Option WAIT = Option.flag("--wait", "Return only when it is done");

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
                        Workloads.HOST),
                Command.of("vm show VM...", "Show a VM", "web-1", VmCommands::show),
                Command.of(
                        "vm wait VM...",
                        "Wait for VMs to run, and exit 1 if one does not",
                        "web-1 --state stopped --timeout 2m",
                        VmCommands::await,
                        UNTIL,
                        Workloads.TIMEOUT),
                Command.of("vm events VM", "Show a VM's history", "web-1", Workloads.VMS::events),
                Command.of(
                        "vm console-log VM",
                        "Print what a guest wrote to its serial port",
                        "-f web-1",
                        VmCommands::consoleLog,
                        Workloads.FOLLOW),
                Command.of(
                        "vm stop VM...",
                        "Power VMs off, keeping their disks",
                        "web-1 --grace 2m --wait",
                        VmCommands::stop,
                        GRACE,
                        FORCE,
                        WAIT),
                Command.of("vm start VM...", "Start stopped VMs", "web-1 --wait", VmCommands::start, WAIT),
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
                .query("host", given.text(Workloads.HOST));
        call.print(call.client().list(request), Views::vms);
        return 0;
    }

    private static int show(Invocation call) {
        return Each.run(call, id -> call.client().send(Request.get("vms", id)), Views::vm);
    }

    private static int await(Invocation call) {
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

    private static int stop(Invocation call) {
        Arguments given = call.arguments();
        if (given.has(FORCE) && given.has(GRACE)) {
            throw Failure.usage("--force leaves no time for --grace. Give only one of them.");
        }
        Document body = Document.empty()
                .with("graceSeconds", given.has(FORCE) ? Long.valueOf(0) : given.read(GRACE, Values::seconds));
        return act(
                call,
                id -> Request.post("vms", id, "stop").body(body),
                List.of("stopped", "failed", "deleted"),
                vm -> true);
    }

    private static int start(Invocation call) {
        return act(
                call,
                id -> Request.post("vms", id, "start"),
                Workloads.VM_SETTLED,
                vm -> vm.text("state").equals("running"));
    }

    private static int delete(Invocation call) {
        return act(call, id -> Request.post("vms", id, "delete"), List.of("deleted"), vm -> true);
    }

    /** Gives every VM its order before waiting for any, so that they all act at once. */
    private static int act(
            Invocation call, Function<String, Request> order, List<String> until, Predicate<Document> good) {
        if (!call.arguments().has(WAIT)) {
            return Each.run(call, id -> call.client().send(order.apply(id)), Workloads.VMS::line);
        }
        Map<String, String> ids = new HashMap<>();
        Map<String, Failure> refusals = new HashMap<>();
        for (String operand : new LinkedHashSet<>(call.arguments().operands())) {
            try {
                ids.put(operand, call.client().send(order.apply(operand)).text("id"));
            } catch (Failure e) {
                if (e.status() != Failure.FAILED) {
                    throw e;
                }
                refusals.put(operand, e);
            }
        }
        Function<String, Document> outcome = operand -> {
            String id = ids.get(operand);
            if (id == null) {
                throw requireNonNull(refusals.get(operand));
            }
            return Workloads.VMS.await(call, id, until, Workloads.deadline(call));
        };
        return Each.run(call, outcome, good, Workloads.VMS::line);
    }
}

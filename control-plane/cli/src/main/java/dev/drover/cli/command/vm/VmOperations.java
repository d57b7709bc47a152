package dev.drover.cli.command.vm;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.Views;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The {@code drover vm} commands that a host takes time over. Each waits for its outcome, unless told not to. */
public final class VmOperations {
    private static final Option ASYNC = Option.flag("--async", "Return once it has begun");
    private static final Option WAIT = Option.flag("--wait", "Return only when it is done (the default)");
    private static final Option TIMEOUT =
            Option.of("--timeout", "DURATION", "Stop waiting after this long, with exit status 1; it goes on");
    private static final Option HOST = Option.of("--host", "HOST", "Where to; by default the scheduler chooses");

    private static final Option WITH_DISKS =
            Option.flag("--with-disks", "Copy its local disks and volumes too; it may then be stopped");
    private static final Option DATASTORE = Option.of("--datastore", "NAME", "Where to (required)");

    private VmOperations() {}

    public static List<Command> table() {
        return Stream.of(
                        operations(),
                        VmDevices.table(),
                        VmAccess.table(),
                        VmBackups.table(),
                        List.of(VmImport.command()))
                .flatMap(List::stream)
                .toList();
    }

    private static List<Command> operations() {
        return List.of(
                waiting(
                        "vm reboot VM...",
                        "Power VMs off and on again",
                        "web-1 --grace 2m",
                        VmOperations::reboot,
                        VmCommands.GRACE,
                        VmCommands.FORCE),
                waiting(
                        "vm suspend VM...",
                        "Pause VMs, which keep their memory",
                        "web-1",
                        call -> change(call, "suspend", "suspended")),
                waiting(
                        "vm resume VM...",
                        "Let suspended VMs run on",
                        "web-1",
                        call -> change(call, "resume", "running")),
                waiting(
                        "vm migrate VM...",
                        "Move VMs to another host while they run",
                        "web-1 --host lab7",
                        VmOperations::migrate,
                        HOST,
                        WITH_DISKS),
                waiting(
                        "vm move VM...",
                        "Move VMs' disks to another datastore; a running VM migrates as they move",
                        "web-1 --datastore fast",
                        VmOperations::move,
                        DATASTORE),
                waiting(
                        "vm save-disk VM IMAGE",
                        "Save a VM's disk as a new image",
                        "web-1 web-golden",
                        VmOperations::saveDisk,
                        VmCommands.DISK),
                waiting(
                        "vm snapshot create VM NAME",
                        "Take a snapshot of a VM's disks",
                        "web-1 before-upgrade",
                        call -> one(
                                call,
                                Request.post("vms", call.operand(0), "snapshots")
                                        .body(Document.empty().with("name", call.operand(1))))),
                Command.of("vm snapshot list VM", "List a VM's snapshots", "web-1", VmOperations::snapshots),
                waiting(
                        "vm snapshot revert VM NAME",
                        "Put a VM's disks back as they were at a snapshot",
                        "web-1 before-upgrade",
                        call -> one(
                                call, Request.post("vms", call.operand(0), "snapshots", call.operand(1), "revert"))),
                waiting(
                        "vm snapshot delete VM NAME",
                        "Remove a snapshot",
                        "web-1 before-upgrade",
                        call -> one(call, Request.delete("vms", call.operand(0), "snapshots", call.operand(1)))));
    }

    static Command waiting(String usage, String summary, String example, Command.Action action, Option... own) {
        List<Option> options = new ArrayList<>(List.of(own));
        options.addAll(List.of(ASYNC, WAIT, TIMEOUT));
        return Command.of(usage, summary, example, action, options.toArray(new Option[0]));
    }

    private static boolean waits(Invocation call) {
        Arguments given = call.arguments();
        if (given.has(ASYNC) && (given.has(WAIT) || given.has(TIMEOUT))) {
            throw Failure.usage("--async does not wait, so it takes no --wait or --timeout. Give only one of them.");
        }
        return !given.has(ASYNC);
    }

    private static int change(Invocation call, String verb, String state) {
        return VmCommands.act(
                call,
                waits(call),
                id -> Request.post("vms", id, verb),
                List.of(state, "stopped", "failed", "deleted"),
                vm -> vm.text("state").equals(state));
    }

    private static int reboot(Invocation call) {
        Document body = VmCommands.grace(call.arguments());
        return each(call, id -> Request.post("vms", id, "reboot").body(body));
    }

    private static int migrate(Invocation call) {
        Document body = Document.empty()
                .with("host", call.arguments().text(HOST))
                .with("withDisks", call.arguments().has(WITH_DISKS) ? true : null);
        return each(call, id -> Request.post("vms", id, "migrate").body(body));
    }

    private static int move(Invocation call) {
        if (!call.arguments().has(DATASTORE)) {
            throw Failure.usage("Say where the disks are to go, with --datastore.");
        }
        return each(
                call,
                id -> Request.post("vms", id, "move")
                        .body(Document.empty()
                                .with("datastore", call.arguments().text(DATASTORE))));
    }

    private static int saveDisk(Invocation call) {
        Document body = Document.empty()
                .with("image", call.operand(1))
                .with("disk", call.arguments().read(VmCommands.DISK, Values.whole(0, 15)));
        return one(call, Request.post("vms", call.operand(0), "save-disk").body(body));
    }

    private static int snapshots(Invocation call) {
        call.print(
                call.client()
                        .send(Request.get("vms", call.operand(0), "snapshots"))
                        .list("items", Document.class),
                VmViews::snapshots);
        return 0;
    }

    static int one(Invocation call, Request order) {
        UnaryOperator<Document> outcome = outcome(call);
        call.print(outcome.apply(call.client().send(order)), VmOperations::line);
        return 0;
    }

    private static int each(Invocation call, Function<String, Request> order) {
        UnaryOperator<Document> outcome = outcome(call);
        return Each.run(call, Each.orderAll(call, order).andThen(outcome), VmOperations::line);
    }

    /** Takes a VM whose operation has begun, and gives it once that has succeeded. The options are checked first. */
    private static UnaryOperator<Document> outcome(Invocation call) {
        boolean waits = waits(call);
        return outcome(call, waits, Workloads.deadline(call));
    }

    static Document finished(Invocation call, Document begun) {
        return outcome(call, true, Instant.now().plus(Workloads.FOR_EVER)).apply(begun);
    }

    private static UnaryOperator<Document> outcome(Invocation call, boolean waits, Instant deadline) {
        return begun -> {
            long number = begun.object("operation").number("number");
            Document vm = waits && Views.isBusy(begun)
                    ? Workloads.VMS.await(
                            call.client(),
                            call.terminal(),
                            begun.text("id"),
                            Workloads.Goal.operation(number),
                            deadline)
                    : begun;
            if (vm.object("operation").number("number") != number) {
                throw Failure.failed("VM " + vm.text("id")
                        + " has gone on to another operation, so the outcome of this one is not known here. See 'drover vm events "
                        + vm.text("id") + "'.");
            } else if (vm.object("operation").text("state").equals("failed")) {
                throw Failure.failed("VM " + vm.text("id") + ": " + Views.operation(vm));
            }
            return vm;
        };
    }

    private static String line(Document vm) {
        return Text.harmless("VM " + vm.text("id") + ": " + Views.operation(vm)) + "\n";
    }
}

package dev.drover.cli.command.vm;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Each;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import java.util.List;

/** {@code vm set}. */
final class VmSet {
    private static final Option NAME = Option.of("--name", "NAME", "Its new name");
    private static final Option OWNER =
            Option.of("--owner", "USER", "Hand it over, while it is stopped (operators only)");
    private static final Option ACCOUNT =
            Option.of("--account", "ACCOUNT", "The account to charge its new owner to (default: theirs)");
    private static final Option RESTART = Option.of("--restart", "WHEN", "never, on-failure or always");
    private static final Option PROTECT =
            Option.of("--protect", "true|false", "It cannot be deleted or reverted, nor lose a disk");
    private static final Option FIREWALL = Option.of(
                    "--firewall", "NAME", "Put its cards behind this firewall, and no other; may be repeated")
            .repeated();
    private static final Option NO_FIREWALL = Option.flag("--no-firewall", "Let everything reach its cards");
    private static final Option BOOT = Option.of("--boot", "disk|cdrom", "What it tries first");
    private static final Option MACHINE =
            Option.of("--machine", "TYPE", "Another machine type; pc or q35 is the newest of its next host");
    private static final Option CPU_MODEL = Option.of("--cpu-model", "MODEL", "Another processor");
    private static final Option ROUTER = Option.of(
            "--router",
            "true|false",
            "From its next boot, its cards may send from any MAC and address (operators only)");

    private VmSet() {}

    static Command command() {
        return Command.of(
                "vm set VM...",
                "Rename, protect or hand over VMs, or change their firewalls and how they boot",
                "web-1 --protect true --restart always",
                VmSet::run,
                NAME,
                OWNER,
                ACCOUNT,
                RESTART,
                PROTECT,
                FIREWALL,
                NO_FIREWALL,
                BOOT,
                MACHINE,
                CPU_MODEL,
                ROUTER);
    }

    private static int run(Invocation call) {
        Arguments given = call.arguments();
        Document change = Document.empty()
                .with("name", given.text(NAME))
                .with("owner", given.text(OWNER))
                .with("account", given.text(ACCOUNT))
                .with(
                        "restart",
                        given.read(RESTART, text -> Values.oneOf(text, List.of("never", "on-failure", "always"))))
                .with("protect", given.read(PROTECT, Values::truth))
                .with("boot", given.read(BOOT, text -> Values.oneOf(text, List.of("disk", "cdrom"))))
                .with("machine", given.text(MACHINE))
                .with("cpuModel", given.text(CPU_MODEL))
                .with("router", given.read(ROUTER, Values::truth));
        boolean firewalls = given.has(FIREWALL) || given.has(NO_FIREWALL);
        if (change.fields().isEmpty() != firewalls || (given.has(FIREWALL) && given.has(NO_FIREWALL))) {
            throw Failure.usage(
                    firewalls
                            ? "Firewalls are set by themselves. Give only --firewall, or only --no-firewall."
                            : "There is nothing to set. Give an option, such as --name.");
        } else if (given.has(NAME) && given.operands().size() > 1) {
            throw Failure.usage("Several VMs would have one name. Rename one at a time.");
        }
        return Each.run(
                call,
                vm -> firewalls
                        ? VmOperations.finished(
                                call,
                                call.client()
                                        .send(Request.put("vms", vm, "firewalls")
                                                .body(Document.empty().with("firewalls", given.all(FIREWALL)))))
                        : call.client().send(Request.post("vms", vm, "alter").body(change)),
                vm -> "VM " + vm.text("id")
                        + (!change.has("router")
                                ? " is changed"
                                : (change.is("router") ? " is a router" : " is filtered") + " from its next boot on")
                        + "\n");
    }
}

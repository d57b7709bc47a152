package dev.drover.cli.command.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.vm.NicSpec;
import dev.drover.protocol.api.vm.VmSpec;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The {@code drover vm} commands for disks, cards and CDs. They work on a running VM and on a stopped one. */
final class VmDevices {
    private static final Option SIZE =
            Option.of("--size", "SIZE", "A new blank disk of this size, which goes with the VM");
    private static final Option VOLUME = Option.of("--volume", "NAME", "This volume");
    private static final Option READ_ONLY = Option.flag("--read-only", "The guest cannot write to it");
    private static final Option DELETE = Option.flag("--delete", "It is no volume, and its data is to be deleted");
    private static final Option IP = Option.of("--ip", "IP", "The address to lease (default: any that is free)");
    private static final Option MAC = Option.of("--mac", "MAC", "The card's MAC (default: made from its address)");
    private static final Option MODEL = Option.of("--nic-model", "MODEL", "virtio, e1000, e1000e or rtl8139");
    private static final Option FIREWALL = Option.of(
                    "--firewall", "NAME", "Put it behind this firewall (default: the VM's others); may be repeated")
            .repeated();
    private static final Option DRIVE = Option.of("--drive", "N", "Which drive, 0 or 1 (default 0)");

    private VmDevices() {}

    static List<Command> table() {
        return List.of(
                VmOperations.waiting(
                        "vm disk attach VM",
                        "Give a VM a new disk, or a volume",
                        "web-1 --volume data",
                        VmDevices::attachDisk,
                        SIZE,
                        VOLUME,
                        READ_ONLY,
                        SharedOptions.KEY),
                VmOperations.waiting(
                        "vm disk detach VM DISK",
                        "Take a disk from a VM, by its number or its volume's name; it is done once the guest lets go, or the VM is stopped",
                        "web-1 data",
                        VmDevices::detachDisk,
                        DELETE),
                Command.of("vm disk list VM", "List a VM's disks", "web-1", call -> {
                    call.print(VmViews.numbered(vm(call)), VmViews::disks);
                    return 0;
                }),
                VmOperations.waiting(
                        "vm nic attach VM NETWORK",
                        "Give a VM another network card",
                        "web-1 office",
                        VmDevices::attachCard,
                        IP,
                        MAC,
                        MODEL,
                        FIREWALL,
                        SharedOptions.KEY),
                VmOperations.waiting(
                        "vm nic detach VM CARD",
                        "Take a card from a VM, by its network, address or MAC",
                        "web-1 office",
                        VmDevices::detachCard),
                VmOperations.waiting(
                        "vm cdrom insert VM IMAGE",
                        "Put a CD in a VM's drive",
                        "web-1 debian-dvd",
                        call -> setCd(call, call.operand(1)),
                        DRIVE),
                VmOperations.waiting(
                        "vm cdrom eject VM", "Take the CD out", "web-1", call -> setCd(call, null), DRIVE));
    }

    private static int attachDisk(Invocation call) {
        Arguments given = call.arguments();
        if (given.has(SIZE) == given.has(VOLUME)) {
            throw Failure.usage("Give either --size for a new disk, or --volume.");
        }
        Document disk = Document.empty()
                .with("sizeBytes", given.read(SIZE, Values::memory))
                .with("volume", given.text(VOLUME))
                .with("readOnly", given.has(READ_ONLY));
        return VmOperations.one(
                call,
                Request.post("vms", call.operand(0), "disks")
                        .body(disk)
                        .once(given.read(SharedOptions.KEY, Values::key)));
    }

    private static int detachDisk(Invocation call) {
        Document vm = vm(call);
        Document disk = theOne(vm, VmViews.numbered(vm), call.operand(1), "disk", "number", "volume");
        return VmOperations.one(
                call,
                Request.delete("vms", vm.text("id"), "disks", disk.text("number"))
                        .query("delete", call.arguments().has(DELETE))
                        .once(Request.randomKey()));
    }

    private static int attachCard(Invocation call) {
        Arguments given = call.arguments();
        Document card = Document.empty()
                .with("network", call.operand(1))
                .with("ip", given.read(IP, Values::address))
                .with("mac", given.read(MAC, NicSpec::checkedMac))
                .with("model", given.read(MODEL, text -> Values.oneOf(text, NicSpec.MODELS)))
                .with("firewalls", given.has(FIREWALL) ? given.all(FIREWALL) : null);
        return VmOperations.one(
                call,
                Request.post("vms", call.operand(0), "nics")
                        .body(card)
                        .once(given.read(SharedOptions.KEY, Values::key)));
    }

    private static int detachCard(Invocation call) {
        Document vm = vm(call);
        Document card = theOne(vm, vm.list("nics", Document.class), call.operand(1), "card", "mac", "ip", "network");
        return VmOperations.one(
                call,
                Request.delete("vms", vm.text("id"), "nics", card.text("mac")).once(Request.randomKey()));
    }

    private static int setCd(Invocation call, @Nullable String image) {
        long drive = requireNonNullElse(call.arguments().read(DRIVE, Values.whole(0, VmSpec.MOST_CDROMS - 1)), 0L);
        return VmOperations.one(
                call,
                Request.put("vms", call.operand(0), "cdroms", Long.toString(drive))
                        .body(Document.empty().with("image", image)));
    }

    private static Document theOne(Document vm, List<Document> devices, String name, String noun, String... fields) {
        List<Document> found = devices.stream()
                .filter(device -> Stream.of(fields).anyMatch(field -> name.equalsIgnoreCase(device.find(field))))
                .toList();
        if (found.size() != 1) {
            throw Failure.failed("VM " + vm.text("id") + " has " + (found.isEmpty() ? "no " : "more than one ") + noun
                    + " '" + Checks.shortened(name) + "'. Give its " + fields[0] + ", from 'drover vm show "
                    + vm.text("id") + "'.");
        }
        return found.get(0);
    }

    private static Document vm(Invocation call) {
        return call.client().send(Request.get("vms", call.operand(0)));
    }
}

package dev.drover.cli.command.vm;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.reading.SpecFile;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.template.Overrides;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.vm.NicSpec;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The options of {@code vm create} that describe the VM, and how they are laid over a file's spec. */
final class VmOptions {
    static final Option IMAGE = Option.of("--image", "NAME", "Boot from a clone of this image");
    static final Option TEMPLATE = Option.of("--template", "NAME", "Begin with this stored template");
    static final Option CDROM = Option.of(
                    "--cdrom", "IMAGE", "A CD, which it boots from while its disk is blank; may be given twice")
            .repeated();
    static final Option VOLUME =
            Option.of("--volume", "NAME", "Attach this volume; may be repeated").repeated();
    static final Option MAC = Option.of("--mac", "MAC", "The MAC of each card in turn; may be repeated")
            .repeated();
    private static final Option NO_FIREWALL =
            Option.flag("--no-firewall", "Leave out the firewalls that it would have");
    private static final Option FIREWALL = Option.of(
                    "--firewall", "NAME", "Put its cards behind this firewall; may be repeated")
            .repeated();
    static final Option NO_NETWORK = Option.flag("--no-network", "Leave out the cards that it would have");
    private static final Option FIRMWARE = Option.of("--firmware", "bios|uefi", "Its firmware (default bios)");
    private static final Option SECURE_BOOT =
            Option.flag("--secure-boot", "UEFI that boots only what Microsoft's keys have signed");
    private static final Option TPM = Option.flag("--tpm", "Give it a TPM 2.0");
    private static final Option DISK_BUS = Option.of(
            "--disk-bus", "virtio|scsi|sata", "How its disks are attached (default virtio, and for Windows sata)");
    private static final Option MACHINE =
            Option.of("--machine", "TYPE", "pc, q35 or a version of either (default: pc, unless it needs q35)");
    private static final Option CPU_MODEL =
            Option.of("--cpu-model", "MODEL", "Its processor, as libvirt names it (default: that of its first host)");
    private static final Option OS = Option.of(
            "--os",
            "linux|windows",
            "Windows gets a local clock, Hyper-V's features, and devices that need no drivers");
    private static final Option PROTECT =
            Option.flag("--protect", "It cannot be deleted or reverted, until 'drover vm set --protect false'");
    private static final Option CPUS =
            Option.of("--cpus", "N", "The host's CPUs to reserve, such as 2 or 0.1 (default 1)");
    private static final Option VCPUS =
            Option.of("--vcpus", "N", "Processors that the guest sees (default: --cpus, rounded up)");
    private static final Option MEMORY = Option.of("--memory", "SIZE", "The guest's memory (default 512M)");
    private static final Option DATASTORE =
            Option.of("--datastore", "NAME", "Where its disks are kept (default local, which is on its host)");
    private static final Option DISK_SIZE =
            Option.of("--disk-size", "SIZE", "Grow the first disk to this size, or with --cdrom make a blank one");
    private static final Option FULL_CLONE = Option.flag("--full-clone", "Copy the images instead of linking to them");
    private static final Option DATA_DISK = Option.of("--data-disk", "SIZE", "Add a blank disk; may be repeated")
            .repeated();
    private static final Option SWAP = Option.of("--swap", "SIZE", "Add a disk that is formatted as swap space");
    static final Option NETWORK = Option.of("--network", "NAME[=IP]", "A card on this network; may be repeated")
            .repeated();
    private static final Option NIC_MODEL = Option.of(
            "--nic-model", "MODEL", "virtio, e1000, e1000e or rtl8139 (default virtio, and for Windows e1000e)");
    private static final Option HOSTNAME =
            Option.of("--hostname", "NAME", "The guest's host name (default: from --name)");
    private static final Option SSH_KEY = Option.of("--ssh-key", "FILE", "Public keys that may log in; may be repeated")
            .repeated();
    private static final Option USER_DATA = Option.of("--user-data", "FILE", "User data for cloud-init");
    private static final Option CONTEXT = Option.of(
                    "--context", "NAME=VALUE", "A variable on an OpenNebula context CD; may be repeated")
            .repeated();
    private static final Option ATTRIBUTE = Option.of(
                    "--attribute",
                    "NAME=VALUE",
                    "An attribute of your own, which is $NAME in the context; may be repeated")
            .repeated();
    private static final Option REQUIREMENTS = Option.of("--requirements", "EXPR", "What its host must make true");
    private static final Option RANK = Option.of("--rank", "EXPR", "The host for which this is highest is chosen");
    private static final Option PLACEMENT =
            Option.of("--placement", "spread|pack", "How hosts of equal rank are chosen (default spread)");
    private static final Option ANTI_AFFINITY =
            Option.of("--anti-affinity", "GROUP", "No two of your VMs in this group share a host");
    private static final Option RESTART = Option.of("--restart", "WHEN", "never (the default), on-failure or always");
    private static final Option HOLD = Option.flag("--hold", "Create it held, until 'drover vm release'");

    static final List<Option> ALL = List.of(
            IMAGE,
            TEMPLATE,
            SharedOptions.NAME,
            CPUS,
            VCPUS,
            MEMORY,
            DATASTORE,
            DISK_SIZE,
            FULL_CLONE,
            DATA_DISK,
            SWAP,
            VOLUME,
            CDROM,
            FIRMWARE,
            SECURE_BOOT,
            TPM,
            DISK_BUS,
            MACHINE,
            CPU_MODEL,
            OS,
            NETWORK,
            NO_NETWORK,
            NIC_MODEL,
            MAC,
            FIREWALL,
            NO_FIREWALL,
            HOSTNAME,
            SSH_KEY,
            USER_DATA,
            CONTEXT,
            ATTRIBUTE,
            REQUIREMENTS,
            RANK,
            PLACEMENT,
            ANTI_AFFINITY,
            RESTART,
            SharedOptions.LEASE,
            PROTECT,
            HOLD);

    private final Arguments given;
    private final Environment environment;
    private final List<String> sshKeys = new ArrayList<>();

    VmOptions(Arguments given, Environment environment) {
        this.given = given;
        this.environment = environment;
        given.all(SSH_KEY).forEach(file -> sshKeys.addAll(keysIn(environment, file)));
    }

    /** What a template is spared, by OpenNebula's names. */
    Overrides overrides() {
        Set<String> attributes = names(ATTRIBUTE);
        for (String name : List.of(
                "NAME", "CPU", "VCPU", "MEMORY", "NIC", "SCHED_REQUIREMENTS", "REQUIREMENTS", "SCHED_RANK", "RANK")) {
            Option option = switch (name) {
                case "NAME" -> SharedOptions.NAME;
                case "CPU" -> CPUS;
                case "VCPU" -> VCPUS;
                case "MEMORY" -> MEMORY;
                case "NIC" -> NETWORK;
                case "SCHED_RANK", "RANK" -> RANK;
                default -> REQUIREMENTS;
            };
            if (attributes.contains(name)) {
                throw Failure.usage(name + " is not an attribute of your own. Give " + option.name() + " instead.");
            } else if (given.has(option)) {
                attributes.add(name);
            }
        }
        if (given.has(DATASTORE)) {
            attributes.add("SCHED_DS_REQUIREMENTS");
        }
        return new Overrides(attributes, names(CONTEXT), sshKeys);
    }

    private Set<String> names(Option option) {
        Set<String> names = new HashSet<>();
        given.all(option).forEach(text -> names.add(text.split("=", 2)[0].toUpperCase(Locale.ROOT)));
        return names;
    }

    Document over(Document file) {
        // Another network must not open what the file's firewalls had closed.
        return over(
                file,
                objects(file, "nics").stream()
                        .map(card ->
                                Document.empty().with("firewalls", card.fields().get("firewalls")))
                        .toList());
    }

    /** For a guest that exists, whose cards stay the same cards on whichever networks they are put. */
    Document overCardsKept(Document file) {
        return over(file, file.list("nics", Document.class));
    }

    private Document over(Document file, List<Document> keptCards) {
        Document spec = file.with("disks", disks(file))
                .with(
                        "cdroms",
                        given.has(CDROM)
                                ? given.readAll(CDROM, image -> Document.empty().with("image", image))
                                : null)
                .with("hardware", hardware(file.object("hardware")))
                .with("protect", given.has(PROTECT) ? true : null)
                .with("name", given.text(SharedOptions.NAME))
                .with("cpus", given.read(CPUS, Values::cpus))
                .with("vcpus", given.read(VCPUS, Values.whole(1, 255)))
                .with("memoryBytes", given.read(MEMORY, Values::memory))
                .with("datastore", given.text(DATASTORE))
                .with("nics", nics(file, keptCards))
                .with("attributes", variables(ATTRIBUTE, file.object("attributes")))
                .with("requirements", given.text(REQUIREMENTS))
                .with("rank", given.text(RANK))
                .with("placement", given.read(PLACEMENT, text -> Values.oneOf(text, List.of("spread", "pack"))))
                .with("antiAffinity", given.text(ANTI_AFFINITY))
                .with("leases", SharedOptions.leases(given))
                .with(
                        "restart",
                        given.read(RESTART, text -> Values.oneOf(text, List.of("never", "on-failure", "always"))))
                .with("held", given.has(HOLD) ? true : null);
        // A seed beside the file's context CD would make cloud-init pass the CD over.
        boolean contextOnly = file.has("context") && !file.has("cloudInit") && !given.has(USER_DATA);
        spec = contextOnly
                ? spec.with("context", context(file.object("context")))
                : spec.with("cloudInit", seed(file.object("cloudInit")));
        return spec.with("context", variables(CONTEXT, spec.object("context")));
    }

    private @Nullable Document hardware(Document before) {
        Document hardware = before.with(
                        "firmware", given.read(FIRMWARE, text -> Values.oneOf(text, List.of("bios", "uefi"))))
                .with("secureBoot", given.has(SECURE_BOOT) ? true : null)
                .with("tpm", given.has(TPM) ? true : null)
                .with("diskBus", given.read(DISK_BUS, text -> Values.oneOf(text, List.of("virtio", "scsi", "sata"))))
                .with("machine", given.text(MACHINE))
                .with("cpuModel", given.text(CPU_MODEL))
                .with("os", given.read(OS, text -> Values.oneOf(text, List.of("linux", "windows"))));
        return hardware.equals(before) ? null : hardware;
    }

    /** Null where the file's own stand, so that whatever is wrong with them is refused as it was written. */
    private @Nullable List<Document> disks(Document file) {
        if (Stream.of(IMAGE, DISK_SIZE, FULL_CLONE, DATA_DISK, SWAP, VOLUME, CDROM)
                .noneMatch(given::has)) {
            return null;
        }
        List<Document> disks = given.has(IMAGE)
                ? new ArrayList<>(List.of(Document.empty().with("image", given.text(IMAGE))))
                : objects(file, "disks");
        if (disks.isEmpty() && given.has(CDROM) && (given.has(DISK_SIZE) || !given.has(VOLUME))) {
            if (!given.has(DISK_SIZE)) {
                throw Failure.usage("An installer needs a disk to install to. Give --disk-size, or --volume.");
            }
            disks.add(Document.empty());
        }
        given.all(VOLUME).forEach(volume -> disks.add(Document.empty().with("volume", volume)));
        if (given.has(DISK_SIZE)) {
            if (disks.isEmpty()) {
                throw Failure.failed("The file has no disk for --disk-size to grow. Add one to it.");
            }
            disks.set(0, disks.get(0).with("sizeBytes", given.read(DISK_SIZE, Values::memory)));
        }
        disks.replaceAll(disk -> disk.with("fullClone", (given.has(FULL_CLONE) && disk.has("image")) ? true : null));
        given.readAll(DATA_DISK, Values::memory)
                .forEach(size -> disks.add(Document.empty().with("sizeBytes", size)));
        given.readAll(SWAP, Values::memory)
                .forEach(size ->
                        disks.add(Document.empty().with("sizeBytes", size).with("swap", true)));
        return disks;
    }

    private @Nullable List<Document> nics(Document file, List<Document> kept) {
        boolean changesCards = Stream.of(NIC_MODEL, MAC, FIREWALL, NO_FIREWALL).anyMatch(given::has);
        if (given.has(NO_NETWORK)) {
            if (changesCards || given.has(NETWORK)) {
                throw Failure.usage("--no-network leaves no card for the other options. Leave out one or the other.");
            }
            return List.of();
        } else if (!given.has(NETWORK) && !changesCards) {
            return null;
        }
        String model = given.read(NIC_MODEL, text -> Values.oneOf(text, NicSpec.MODELS));
        List<String> macs = given.readAll(MAC, NicSpec::checkedMac);
        List<Document> nics = given.has(NETWORK) ? given.readAll(NETWORK, VmOptions::nic) : objects(file, "nics");
        if (nics.size() < Math.max(1, macs.size())) {
            throw Failure.usage("There is no card for "
                    + (given.has(NIC_MODEL) ? "--nic-model" : given.has(MAC) ? "--mac" : "--firewall")
                    + ". Give --network too.");
        }
        return IntStream.range(0, nics.size())
                .mapToObj(index -> (index < kept.size()
                                ? kept.get(index).without("ip").with(nics.get(index))
                                : nics.get(index)
                                        .with(
                                                "firewalls",
                                                kept.isEmpty()
                                                        ? null
                                                        : kept.get(0).fields().get("firewalls")))
                        .without(given.has(NO_FIREWALL) ? "firewalls" : "")
                        .with("model", model)
                        .with("mac", index < macs.size() ? macs.get(index) : null)
                        .with("firewalls", given.has(FIREWALL) ? given.all(FIREWALL) : null))
                .toList();
    }

    /** A network's name may hold an equals sign too. */
    private static Document nic(String text) {
        String[] parts = text.split("=(?=[\\d.]*$)", 2);
        return Document.empty()
                .with("network", Checks.displayName("The network", parts[0]))
                .with("ip", parts.length == 2 ? Values.address(parts[1]) : null);
    }

    private static List<Document> objects(Document file, String field) {
        List<Document> objects = file.list(field, Document.class);
        if (file.has(field) && !objects.equals(file.fields().get(field))) {
            throw Failure.failed(field + " has the wrong type. Give an array of objects.");
        }
        return objects;
    }

    private @Nullable Document seed(Document before) {
        String userData = given.text(USER_DATA);
        Document seed = before.with("hostname", given.text(HOSTNAME))
                .with("sshKeys", sshKeys.isEmpty() ? null : sshKeys)
                .with(
                        "userData",
                        userData == null
                                ? null
                                : SpecFile.read(environment, userData, "Give --user-data a cloud-config or a script.")
                                        .text());
        return seed.equals(before) ? null : seed;
    }

    private @Nullable Document context(Document before) {
        String keys = String.join("\n", sshKeys);
        Document context = before.with("SET_HOSTNAME", given.text(HOSTNAME))
                .with("SSH_PUBLIC_KEY", before.text("SSH_PUBLIC_KEY").contains(keys) ? null : keys);
        return context.equals(before) ? null : context;
    }

    /** The guest gets every name in capitals, so one in another case is the same variable. */
    private @Nullable Document variables(Option option, Document before) {
        Map<String, Object> variables = new LinkedHashMap<>(before.fields());
        for (String text : given.all(option)) {
            String[] parts = text.split("=", 2);
            if (parts.length != 2 || !parts[0].matches("[A-Za-z_]\\w*")) {
                throw Failure.usage(option.name() + " '" + Checks.shortened(text)
                        + "' is not NAME=VALUE. Use letters, digits and underscores in the name.");
            }
            variables.keySet().removeIf(parts[0]::equalsIgnoreCase);
            variables.put(parts[0], parts[1]);
        }
        return given.has(option) ? new Document(variables) : null;
    }

    private static List<String> keysIn(Environment environment, String file) {
        String remedy = "Give --ssh-key a file of public keys, such as ~/.ssh/id_ed25519.pub.";
        String text = SpecFile.read(environment, file, remedy).text();
        if (text.contains("PRIVATE KEY") || text.contains("PuTTY-User-Key-File")) {
            throw Failure.failed(file + " holds a private key, which was not sent. " + remedy);
        }
        List<String> keys = text.lines()
                .map(String::strip)
                .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                .toList();
        if (keys.isEmpty()
                || !keys.stream()
                        .allMatch(key -> key.matches("(.*\\s)?(ssh|ecdsa|sk)-\\S+\\s+[A-Za-z0-9+/=]+(\\s.*)?"))) {
            throw Failure.failed(file + " is not OpenSSH public keys, one a line. " + remedy);
        }
        return keys;
    }
}

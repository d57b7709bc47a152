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
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The options of {@code vm create} that describe the VM, and how they are laid over a file's spec. */
final class VmOptions {
    static final Option IMAGE = Option.of("--image", "NAME", "Boot from a clone of this image");
    private static final Option CPUS =
            Option.of("--cpus", "N", "The host's CPUs to reserve, such as 2 or 0.1 (default 1)");
    private static final Option VCPUS =
            Option.of("--vcpus", "N", "Processors that the guest sees (default: --cpus, rounded up)");
    private static final Option MEMORY = Option.of("--memory", "SIZE", "The guest's memory (default 512M)");
    private static final Option DATASTORE =
            Option.of("--datastore", "NAME", "Where its disks are kept (default local, which pins it to its host)");
    private static final Option DISK_SIZE = Option.of("--disk-size", "SIZE", "Grow the first disk to this size");
    private static final Option FULL_CLONE = Option.flag("--full-clone", "Copy the images instead of linking to them");
    private static final Option DATA_DISK = Option.of("--data-disk", "SIZE", "Add a blank disk; may be repeated")
            .repeated();
    private static final Option SWAP = Option.of("--swap", "SIZE", "Add a disk that is formatted as swap space");
    private static final Option NETWORK = Option.of("--network", "NAME[=IP]", "A card on this network; may be repeated")
            .repeated();
    private static final Option NIC_MODEL = Option.of("--nic-model", "MODEL", "virtio (the default), e1000 or rtl8139");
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
            SharedOptions.NAME,
            CPUS,
            VCPUS,
            MEMORY,
            DATASTORE,
            DISK_SIZE,
            FULL_CLONE,
            DATA_DISK,
            SWAP,
            NETWORK,
            NIC_MODEL,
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
        return new Overrides(attributes, names(CONTEXT), sshKeys);
    }

    private Set<String> names(Option option) {
        Set<String> names = new HashSet<>();
        given.all(option).forEach(text -> names.add(text.split("=", 2)[0].toUpperCase(Locale.ROOT)));
        return names;
    }

    Document over(Document file) {
        Document spec = file.with("disks", disks(file))
                .with("name", given.text(SharedOptions.NAME))
                .with("cpus", given.read(CPUS, Values::cpus))
                .with("vcpus", given.read(VCPUS, Values.whole(1, 255)))
                .with("memoryBytes", given.read(MEMORY, Values::memory))
                .with("datastore", given.text(DATASTORE))
                .with("nics", nics(file))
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

    /** Null where the file's own stand, so that whatever is wrong with them is refused as it was written. */
    private @Nullable List<Document> disks(Document file) {
        if (Stream.of(IMAGE, DISK_SIZE, FULL_CLONE, DATA_DISK, SWAP).noneMatch(given::has)) {
            return null;
        }
        List<Document> disks = given.has(IMAGE)
                ? new ArrayList<>(List.of(Document.empty().with("image", given.text(IMAGE))))
                : objects(file, "disks");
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

    private @Nullable List<Document> nics(Document file) {
        if (!given.has(NETWORK) && !given.has(NIC_MODEL)) {
            return null;
        }
        String model = given.read(NIC_MODEL, text -> Values.oneOf(text, List.of("virtio", "e1000", "rtl8139")));
        List<Document> nics = given.has(NETWORK) ? given.readAll(NETWORK, VmOptions::nic) : objects(file, "nics");
        if (nics.isEmpty()) {
            throw Failure.usage("There is no card for --nic-model. Give --network too.");
        }
        return nics.stream().map(nic -> nic.with("model", model)).toList();
    }

    private static Document nic(String text) {
        String[] parts = text.split("=", 2);
        return Document.empty()
                .with("network", Checks.label("The network", parts[0]))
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

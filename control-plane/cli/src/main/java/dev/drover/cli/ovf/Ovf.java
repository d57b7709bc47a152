package dev.drover.cli.ovf;

import dev.drover.cli.client.Document;
import dev.drover.cli.image.Converter;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.vm.NicSpec;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * An OVF descriptor as a VM's spec. Each disk's image is the name of its file, and each card's network is as the descriptor has it.
 *
 * @param compressed the files that are packed with gzip
 */
public record Ovf(Document spec, Set<String> compressed, List<String> warnings) {
    public static final int MOST_BYTES = 4 << 20;

    private static final Pattern POWER = Pattern.compile("bytes?\\*2\\^([0-4]?\\d)");
    private static final List<String> WORDS = List.of("bytes?", "kilobytes|kb", "megabytes|mb", "gigabytes|gb");

    /** It refuses what it cannot read. A DOCTYPE is among that, so nothing else is ever opened. */
    public static Ovf read(byte[] xml) {
        Tag envelope = Tag.parse(xml);
        List<Tag> systems = envelope.all("VirtualSystem");
        Checks.require(
                systems.size() == 1, "The OVF describes " + systems.size() + " VMs.", "Export one VM at a time.");
        Tag system = systems.get(0);
        List<Tag> items = items(envelope, system);
        List<String> warnings = new ArrayList<>();
        Set<String> compressed = new TreeSet<>();
        List<Tag> drives = inOrder(ofType(items, "17|31"), items);
        List<Document> disks =
                drives.stream().map(drive -> disk(envelope, drive, compressed)).toList();
        Checks.require(!disks.isEmpty(), "The OVF describes no disk.", "Export the VM with its disks.");
        Tag processors = last(items, "3", "processors");
        Tag memory = last(items, "4", "memory");
        long cpus = number(processors.text("VirtualQuantity"), "number of processors");
        Document hardware = hardware(system, items, drives.get(0));
        if (hardware.is("tpm")) {
            warnings.add(
                    "an OVA does not hold its TPM's state, so the guest gets a new one. Have BitLocker's recovery key at hand.");
        }
        if (!ofType(items, "15|16").stream()
                .allMatch(drive -> drive.text("HostResource").isEmpty())) {
            warnings.add(
                    "the OVA's CD is not imported. Add it with 'drover image add', and insert it with 'drover vm cdrom insert'.");
        }
        String name =
                system.children("Name").stream().map(Tag::text).findFirst().orElse(system.attribute("id"));
        List<Document> nics = ofType(items, "10").stream().map(Ovf::card).toList();
        return new Ovf(
                Document.empty()
                        .with("name", name.isEmpty() ? null : name)
                        .with("cpus", cpus)
                        .with("vcpus", cpus)
                        .with(
                                "memoryBytes",
                                bytes(memory.text("VirtualQuantity"), memory.text("AllocationUnits"), "mb", "memory"))
                        .with("disks", disks)
                        .with("nics", nics.isEmpty() ? null : nics)
                        .with("hardware", hardware),
                compressed,
                warnings);
    }

    /** An appliance that comes in several sizes gets its default one. */
    private static List<Tag> items(Tag envelope, Tag system) {
        List<Tag> sizes = envelope.all("Configuration");
        String size = Stream.concat(
                        sizes.stream().filter(each -> each.attribute("default").matches("true|1")), sizes.stream())
                .map(each -> each.attribute("id"))
                .findFirst()
                .orElse("");
        return system.children("VirtualHardwareSection").stream()
                .limit(1)
                .flatMap(section -> section.children("Item|StorageItem|EthernetPortItem").stream())
                .filter(item -> item.attribute("bound").matches("|normal"))
                .filter(item -> item.attribute("configuration").isEmpty()
                        || List.of(item.attribute("configuration").split("\\s+", -1))
                                .contains(size))
                .toList();
    }

    private static List<Tag> ofType(List<Tag> items, String types) {
        return items.stream()
                .filter(item -> item.text("ResourceType").matches(types))
                .toList();
    }

    /** As the guest finds them: by controller, and then by address. Kinds of controller stay in the order of their first disks. */
    private static List<Tag> inOrder(List<Tag> drives, List<Tag> items) {
        Map<String, Tag> byId = new HashMap<>();
        items.forEach(item -> byId.put(item.text("InstanceID"), item));
        Function<Tag, Tag> controller = drive -> byId.getOrDefault(drive.text("Parent"), drive);
        List<String> kinds = drives.stream()
                .map(drive -> controller.apply(drive).text("ResourceType"))
                .distinct()
                .toList();
        return drives.stream()
                .sorted(Comparator.comparingInt((Tag drive) ->
                                kinds.indexOf(controller.apply(drive).text("ResourceType")))
                        .thenComparingInt(drive -> place(controller.apply(drive).text("Address")))
                        .thenComparingInt(drive -> place(drive.text("AddressOnParent"))))
                .toList();
    }

    private static int place(String address) {
        return address.matches("\\d{1,6}") ? Integer.parseInt(address) : 0;
    }

    /** A later item refines an earlier one. */
    private static Tag last(List<Tag> items, String type, String what) {
        List<Tag> found = ofType(items, type);
        Checks.require(!found.isEmpty(), "The OVF does not give the VM's " + what + ".", "Export it again.");
        return found.get(found.size() - 1);
    }

    private static Document disk(Tag envelope, Tag drive, Set<String> compressed) {
        String id = drive.text("HostResource").replaceFirst("^(ovf:)?/disk/", "");
        Tag disk = named(envelope.all("Disk"), "diskId", id);
        if (disk.attribute("fileRef").isEmpty()) {
            return Document.empty()
                    .with(
                            "sizeBytes",
                            bytes(
                                    disk.attribute("capacity"),
                                    disk.attribute("capacityAllocationUnits"),
                                    "byte",
                                    "disk's capacity"));
        }
        Tag file = named(envelope.all("File"), "id", disk.attribute("fileRef"));
        String name = file.attribute("href");
        Checks.require(
                Converter.isPlainName(name),
                "The OVF names '" + Checks.shortened(name) + "', which is outside the appliance.",
                "Export the VM with its disks.");
        Checks.require(
                disk.attribute("parentRef").isEmpty()
                        && file.attribute("chunkSize").isEmpty()
                        && file.attribute("compression").matches("|identity|gzip"),
                "The disk " + Checks.shortened(name) + " is in parts, or is packed in an unknown way.",
                "Export the VM with each disk as one file.");
        if (file.attribute("compression").equals("gzip")) {
            compressed.add(name);
        }
        return Document.empty().with("image", name);
    }

    private static Tag named(List<Tag> tags, String attribute, String value) {
        return tags.stream()
                .filter(tag -> tag.attribute(attribute).equals(value))
                .findFirst()
                .orElseThrow(() -> Refusal.invalid(
                                "The OVF refers to '" + Checks.shortened(value) + "', which it does not describe.",
                                "Export the VM again.")
                        .exception());
    }

    private static Document card(Tag item) {
        String model = item.text("ResourceSubType").toLowerCase(Locale.ROOT);
        return Document.empty()
                .with("network", item.text("Connection"))
                .with("model", NicSpec.MODELS.contains(model) ? model : null)
                .with("mac", item.text("Address").isEmpty() ? null : NicSpec.checkedMac(item.text("Address")));
    }

    /** The bus is one on which a guest's disks keep their names, and for which it has a driver. */
    private static Document hardware(Tag system, List<Tag> items, Tag firstDrive) {
        Map<String, String> settings = new HashMap<>();
        Stream.concat(system.all("Config").stream(), system.all("ExtraConfig").stream())
                .forEach(setting -> settings.put(
                        setting.attribute("key"), setting.attribute("value").toLowerCase(Locale.ROOT)));
        boolean uefi = "efi".equals(settings.get("firmware"))
                || system.all("Firmware").stream()
                        .anyMatch(firmware -> firmware.attribute("type").startsWith("EFI"));
        boolean windows = system.children("OperatingSystemSection").stream()
                .flatMap(os -> Stream.of(os.attribute("osType"), os.text("OSType"), os.text("Description")))
                .anyMatch(os -> os.toLowerCase(Locale.ROOT).matches("(microsoft )?win.*"));
        Optional<Tag> controller = items.stream()
                .filter(item -> item.text("InstanceID").equals(firstDrive.text("Parent")))
                .findFirst();
        String bus = controller
                        .filter(item -> item.text("ResourceSubType").equalsIgnoreCase("virtio"))
                        .isPresent()
                ? "virtio"
                : !windows
                                && controller
                                        .filter(item ->
                                                item.text("ResourceType").equals("6"))
                                        .isPresent()
                        ? "scsi"
                        : "sata";
        return Document.empty()
                .with("firmware", uefi ? "uefi" : "bios")
                .with(
                        "secureBoot",
                        (uefi && "true".equals(settings.get("bootOptions.efiSecureBootEnabled"))) ? true : null)
                .with(
                        "tpm",
                        items.stream()
                                        .anyMatch(item ->
                                                item.text("ResourceSubType").equals("vmware.vtpm"))
                                ? true
                                : null)
                .with("os", windows ? "windows" : "linux")
                .with("diskBus", bus);
    }

    private static long bytes(String quantity, String units, String usualUnits, String what) {
        String unit =
                (units.isEmpty() ? usualUnits : units).toLowerCase(Locale.ROOT).replace(" ", "");
        Matcher power = POWER.matcher(unit);
        int shift = power.matches()
                ? Integer.parseInt(power.group(1))
                : IntStream.range(0, WORDS.size())
                        .filter(index -> unit.matches(WORDS.get(index)))
                        .map(index -> 10 * index)
                        .findFirst()
                        .orElse(-1);
        long count = number(quantity, what);
        Checks.require(
                shift >= 0 && count <= Checks.MOST_BYTES >> shift,
                "The OVF's " + what + " is " + count + " of '" + Checks.shortened(units) + "'.",
                "Correct it; a unit is like byte * 2^20.");
        return count << shift;
    }

    private static long number(String text, String what) {
        Checks.require(
                text.matches("0*[1-9]\\d{0,17}"),
                "The OVF's " + what + " is '" + Checks.shortened(text) + "'.",
                "Correct it to a whole number.");
        return Long.parseLong(text);
    }
}

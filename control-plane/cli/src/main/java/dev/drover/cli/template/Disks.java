package dev.drover.cli.template;

import static java.util.Objects.requireNonNull;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.vm.VmSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads {@code DISK}, which can also be a CD. */
final class Disks {
    private final Warnings warnings;
    /** For each bus, the last device that a disk asked to be. */
    private final Map<String, String> targets = new HashMap<>();

    private final List<Document> disks = new ArrayList<>();
    private final List<Document> cdroms = new ArrayList<>();
    /** What each DISK became, in the order written: {@code disk} for the first disk, {@code cdrom}, or else nothing. */
    private final List<String> bootable = new ArrayList<>();
    /** That of the first disk, such as {@code vd}, which all then have. */
    private String prefix = "";

    Disks(List<Attribute> vectors, Warnings warnings) {
        this.warnings = warnings;
        vectors.stream().filter(vector -> !vector.isEmpty()).forEach(this::read);
        if (disks.isEmpty()) {
            throw new Fault(0, "DISK is missing. Give one to boot from, such as DISK = [ IMAGE = \"debian\" ].");
        }
    }

    List<Document> disks() {
        return disks;
    }

    @Nullable
    List<Document> cdroms() {
        return cdroms.isEmpty() ? null : cdroms;
    }

    String prefix() {
        return prefix;
    }

    /** Empty unless a VM can boot from the DISK at this place. */
    String bootableAt(int place) {
        return place < bootable.size() ? bootable.get(place) : "";
    }

    private void read(Attribute vector) {
        Section items = new Section(vector.vector(), warnings);
        Attribute source = items.take("SOURCE");
        Attribute image = items.take("IMAGE", "IMAGE_ID");
        Attribute type = items.take("TYPE");
        if (source != null && image == null) {
            throw source.refused(
                    "names a file, and disks are made only from images.",
                    "Upload it with 'drover image add', and write IMAGE = \"NAME\".");
        } else if (source != null) {
            warnings.ignored(source, "the disk is made from its image");
        }
        if (image != null && image.name().equals("IMAGE_ID")) {
            warnings.add(image, "is read as the image named " + image.quoted() + ", since images have no ids.");
        }
        String name = image == null ? null : image.checked(text -> Checks.displayName("It", text));
        if (type != null && type.is(".*cdrom")) {
            if (cdroms.size() == VmSpec.MOST_CDROMS) {
                throw vector.refused("is a third CD, and a VM has two drives.", "Remove one.");
            }
            items.takeRest().stream()
                    .filter(item -> !item.isEmpty() && !item.name().equals("READONLY"))
                    .forEach(item -> warnings.ignored(item, "Drover has no such setting for a CD"));
            cdroms.add(Document.empty().with("image", name));
            bootable.add("cdrom");
            return;
        } else if (name != null && !disks.isEmpty() && !disks.get(0).has("image") && cdroms.isEmpty()) {
            throw vector.refused(
                    "has an image, but the first DISK, from which the VM boots, is blank.",
                    "Put the system disk first.");
        }
        bootable.add(disks.isEmpty() ? "disk" : "");
        disks.add(disk(vector, items, name, type));
    }

    private Document disk(Attribute vector, Section items, @Nullable String image, @Nullable Attribute type) {
        Attribute size = items.take("SIZE");
        Attribute readOnly = items.take("READONLY");
        Attribute persistent = items.take("PERSISTENT");
        boolean scratch = image == null && type != null && type.is("swap|fs");
        if (image == null && (!scratch || size == null)) {
            throw vector.refused(
                    "is neither an image nor a scratch disk.", "Give IMAGE, or TYPE = fs or swap with a SIZE.");
        } else if (type != null && !scratch) {
            warnings.ignored(type, "every disk is a qcow2 file");
        }
        boolean volume = persistent != null && persistent.isYes();
        if (volume && image == null) {
            throw requireNonNull(persistent).refused("is for a disk with an image.", "Remove it, and give --volume.");
        } else if (volume) {
            warnings.add(
                    requireNonNull(persistent),
                    "makes the disk your volume '" + Checks.shortened(requireNonNull(image))
                            + "', as it is if you have one of that name, or else as a new copy of the image.");
        }
        items.takeRest().stream().filter(item -> !item.isEmpty()).forEach(this::judge);
        return Document.empty()
                .with("image", image)
                .with("volume", volume ? image : null)
                .with("sizeBytes", size == null ? null : size.mebibytes(1))
                .with("readOnly", (readOnly != null && readOnly.isYes()) ? true : null)
                .with("swap", (scratch && requireNonNull(type).is("swap")) ? true : null);
    }

    private void judge(Attribute item) {
        switch (item.name()) {
            case "TARGET", "DEV_PREFIX" -> place(item);
            case "IMAGE_UNAME", "IMAGE_UID" -> warnings.ignored(item, "an image is found by its name alone");
            case "DRIVER", "FORMAT", "FS" -> {
                if (!item.name().equals("DRIVER") && !item.is("raw|qcow2")) {
                    throw item.refused(
                            "asks for a file system, and a scratch disk is left blank.",
                            "Remove it, and let the guest format the disk.");
                } else if (!item.is("qcow2")) {
                    warnings.ignored(item, "every disk is a qcow2 file");
                }
            }
            case "SAVE", "CLONE" -> {
                if (item.isYes() != item.name().equals("CLONE")) {
                    throw item.refused(
                            "asks that the guest's writes reach the image, which never changes.",
                            "Write PERSISTENT = YES for a volume, or use 'drover vm save-disk'.");
                }
            }
            default -> {
                if (item.name().matches("\\w+_(BYTES|IOPS)_SEC\\w*") && !item.is("0")) {
                    throw item.refused(
                            "is a limit on I/O, which Drover does not enforce.", "Remove it to run without.");
                } else if (!(item.name().equals("DISCARD") && item.is("unmap"))) {
                    warnings.ignored(item, "Drover has no such setting for a disk");
                }
            }
        }
    }

    private void place(Attribute item) {
        String device = item.text().toLowerCase(Locale.ROOT);
        String bus = device.substring(0, Math.min(2, device.length()));
        if (item.name().equals("TARGET")) {
            String before = targets.put(bus, device);
            if (before != null && before.compareTo(device) >= 0) {
                throw item.refused(
                        "is " + item.quoted() + ", after a disk at '" + Checks.shortened(before)
                                + "', but disks are attached in the order written.",
                        "Write them in the order of their targets.");
            }
        }
        if (disks.isEmpty() && prefix.isEmpty() && bus.matches("vd|sd|hd")) {
            prefix = bus;
        }
        String seen = (prefix.matches("sd|hd") ? "sd" : "vd") + (char) ('a' + Math.min(disks.size(), 25));
        if (!device.equals(seen) && !device.equals(seen.substring(0, 2))) {
            warnings.add(
                    item,
                    "is not quite kept: all disks are on the first one's bus, in the order written, and IDE becomes SATA. The guest sees this one as "
                            + seen + ".");
        }
    }
}

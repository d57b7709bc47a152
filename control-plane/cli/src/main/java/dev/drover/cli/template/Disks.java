package dev.drover.cli.template;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.api.Checks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads {@code DISK}. */
final class Disks {
    private final Warnings warnings;
    /** For each bus, the last device that a disk asked to be. */
    private final Map<String, String> targets = new HashMap<>();

    Disks(Warnings warnings) {
        this.warnings = warnings;
    }

    List<Document> read(List<Attribute> vectors) {
        List<Document> disks = new ArrayList<>();
        for (Attribute vector : vectors) {
            if (vector.isEmpty()) {
                continue;
            }
            Document disk = disk(vector, disks.size());
            if (disk.has("image") && !disks.isEmpty() && !disks.get(0).has("image")) {
                throw vector.refused(
                        "has an image, but the first DISK, from which the VM boots, is blank.",
                        "Put the system disk first.");
            }
            disks.add(disk);
        }
        if (disks.isEmpty()) {
            throw new Fault(0, "DISK is missing. Give one to boot from, such as DISK = [ IMAGE = \"debian\" ].");
        }
        return disks;
    }

    private Document disk(Attribute vector, int index) {
        Section items = new Section(vector.vector(), warnings);
        Attribute source = items.take("SOURCE");
        Attribute image = items.take("IMAGE", "IMAGE_ID");
        Attribute size = items.take("SIZE");
        Attribute type = items.take("TYPE");
        Attribute readOnly = items.take("READONLY");
        boolean scratch = type != null && type.is("swap|fs");
        if (source != null && image == null) {
            throw source.refused(
                    "names a file, and disks are made only from images.",
                    "Upload it with 'drover image add', and write IMAGE = \"NAME\".");
        } else if (type != null && (type.is(".*cdrom") || (scratch && image != null))) {
            throw type.refused(
                    "is " + type.quoted() + ", but an image can be attached only as a disk.",
                    "Remove TYPE, or the DISK.");
        } else if (image == null && (!scratch || size == null)) {
            throw vector.refused(
                    "is neither an image nor a scratch disk.", "Give IMAGE, or TYPE = fs or swap with a SIZE.");
        }
        if (source != null) {
            warnings.ignored(source, "the disk is made from its image");
        }
        if (type != null && !scratch) {
            warnings.ignored(type, "every disk is a qcow2 file");
        }
        if (image != null && image.name().equals("IMAGE_ID")) {
            warnings.add(image, "is read as the image named " + image.quoted() + ", since images have no ids.");
        }
        items.takeRest().stream().filter(item -> !item.isEmpty()).forEach(item -> judge(item, index));
        return Document.empty()
                .with("image", image == null ? null : image.checked(text -> Checks.imageName("It", text)))
                .with("sizeBytes", size == null ? null : size.mebibytes(1))
                .with("readOnly", (readOnly != null && readOnly.isYes()) ? true : null)
                .with("swap", (type != null && type.is("swap")) ? true : null);
    }

    private void judge(Attribute item, int index) {
        String device = "vd" + (char) ('a' + Math.min(index, 25));
        switch (item.name()) {
            case "TARGET", "DEV_PREFIX" -> {
                if (item.name().equals("TARGET")) {
                    requireOrder(item);
                }
                if (!item.is("vd|" + device)) {
                    warnings.ignored(
                            item, "disks are virtio, in the order written, so the guest sees this one as " + device);
                }
            }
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
            case "PERSISTENT", "SAVE", "CLONE" -> {
                if (item.isYes() != item.name().equals("CLONE")) {
                    throw item.refused(
                            "asks that the guest's writes reach the image, which never changes.",
                            "Remove it, and use 'drover vm save-disk'.");
                }
            }
            default -> {
                if (item.name().matches("\\w+_(BYTES|IOPS)_SEC\\w*") && !item.is("0")) {
                    throw item.refused(
                            "is a limit on I/O, which Drover does not enforce.", "Remove it to run without.");
                }
                warnings.ignored(item, "Drover has no such setting for a disk");
            }
        }
    }

    private void requireOrder(Attribute target) {
        String device = target.text().toLowerCase(Locale.ROOT);
        String before = targets.put(device.substring(0, Math.min(2, device.length())), device);
        if (before != null && before.compareTo(device) >= 0) {
            throw target.refused(
                    "is " + target.quoted() + ", after a disk at '" + Checks.shortened(before)
                            + "', but disks are attached in the order written.",
                    "Write them in the order of their targets.");
        }
    }
}

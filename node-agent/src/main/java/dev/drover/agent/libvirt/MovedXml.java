package dev.drover.agent.libvirt;

import java.io.IOException;
import java.util.List;
import org.w3c.dom.Element;

/**
 * Describes a running guest as its target must run it: the machine and the CPU that it booted with, whatever that host would
 * choose, but that host's paths and user.
 */
public final class MovedXml {
    private static final String LEAN = "qemu:capabilities";

    private MovedXml() {}

    /** {@code theirs} is the domain as the target would boot it. */
    public static String of(String running, String theirs) throws IOException {
        Element guest = Xml.parse(running);
        Element target = Xml.parse(theirs);
        if (!guest.getAttribute("type").equals(target.getAttribute("type"))) {
            throw new IOException("one host uses KVM and the other TCG; stop the VM to move it");
        }
        remove(guest, "console");
        remove(guest, "seclabel");
        append(guest, Xml.all(target, "seclabel"));
        if (Xml.all(target, LEAN).isEmpty()) {
            remove(guest, LEAN);
        }
        for (Element card : Xml.all(guest, "interface")) {
            // The target's filter knows each port by its name there.
            remove(card, "target");
            append(card, Xml.all(counterpart(card, target, "mac", "address"), "target"));
        }
        for (Element disk : Xml.all(guest, "disk")) {
            copy(counterpart(disk, target, "target", "dev"), disk, "source", "file");
        }
        for (String tag : List.of("serial", "channel", "tpm", "loader", "nvram")) {
            for (Element device : parts(guest, tag)) {
                Element other = parts(target, tag).stream().findFirst().orElseThrow(MovedXml::differs);
                copy(other, device, "source", "path");
                copy(other, device, "log", "file");
                if (Xml.all(device, "*").isEmpty()) {
                    device.setTextContent(other.getTextContent());
                }
            }
        }
        return Xml.print(guest);
    }

    /** A disk's serial number has the same tag as a serial port. */
    private static List<Element> parts(Element domain, String tag) {
        return Xml.all(domain, tag).stream()
                .filter(part -> part.getParentNode().getNodeName().matches("devices|os"))
                .toList();
    }

    /** Devices that were plugged in later need not be in the same order. */
    private static Element counterpart(Element device, Element domain, String tag, String attribute)
            throws IOException {
        String key = Xml.all(device, tag).get(0).getAttribute(attribute);
        return Xml.all(domain, device.getTagName()).stream()
                .filter(other ->
                        Xml.all(other, tag).get(0).getAttribute(attribute).equals(key))
                .findFirst()
                .orElseThrow(MovedXml::differs);
    }

    private static void copy(Element from, Element to, String tag, String attribute) throws IOException {
        List<Element> theirs = Xml.all(from, tag).stream()
                .filter(each -> each.hasAttribute(attribute))
                .toList();
        List<Element> ours = Xml.all(to, tag).stream()
                .filter(each -> each.hasAttribute(attribute))
                .toList();
        // A guest may have ejected a CD.
        if (theirs.size() != ours.size() && !ours.isEmpty()) {
            throw differs();
        }
        for (int index = 0; index < ours.size(); index++) {
            ours.get(index).setAttribute(attribute, theirs.get(index).getAttribute(attribute));
        }
    }

    private static IOException differs() {
        return new IOException("its devices are not those that it would boot with; stop the VM to move it");
    }

    private static void append(Element parent, List<Element> foreign) {
        foreign.forEach(child -> parent.appendChild(parent.getOwnerDocument().importNode(child, true)));
    }

    private static void remove(Element within, String tag) {
        Xml.all(within, tag).forEach(each -> each.getParentNode().removeChild(each));
    }
}

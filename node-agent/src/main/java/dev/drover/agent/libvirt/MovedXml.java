package dev.drover.agent.libvirt;

import dev.drover.agent.work.Failures;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.List;
import java.util.stream.IntStream;
import javax.xml.XMLConstants;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.transform.OutputKeys;
import javax.xml.transform.Transformer;
import javax.xml.transform.TransformerException;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;

/**
 * Describes a running guest as its target must run it: the machine and the CPU that it booted with, whatever that host would
 * choose, but that host's paths and user.
 */
public final class MovedXml {
    private static final String LEAN = "qemu:capabilities";

    private MovedXml() {}

    /** {@code theirs} is the domain as the target would boot it. */
    public static String of(String running, String theirs) throws IOException {
        try {
            Element guest = parse(running);
            Element target = parse(theirs);
            if (!guest.getAttribute("type").equals(target.getAttribute("type"))) {
                throw new IOException("one host uses KVM and the other TCG; stop the VM to move it");
            }
            remove(guest, "console");
            remove(guest, "seclabel");
            all(target, "seclabel")
                    .forEach(label -> guest.appendChild(guest.getOwnerDocument().importNode(label, true)));
            renamePorts(all(target, "interface"), all(guest, "interface"));
            if (all(target, LEAN).isEmpty()) {
                remove(guest, LEAN);
            }
            copy(target, guest, "source", "file");
            copy(target, guest, "source", "path");
            copy(target, guest, "log", "file");
            return print(guest);
        } catch (ParserConfigurationException | SAXException | TransformerException e) {
            throw new IOException("the domain's description cannot be read: " + Failures.describe(e), e);
        }
    }

    /** The target's filter knows each port by its name there. */
    private static void renamePorts(List<Element> theirs, List<Element> ours) {
        for (int index = 0; index < Math.min(theirs.size(), ours.size()); index++) {
            Element card = ours.get(index);
            remove(card, "target");
            all(theirs.get(index), "target")
                    .forEach(port -> card.appendChild(card.getOwnerDocument().importNode(port, true)));
        }
    }

    private static void copy(Element from, Element to, String tag, String attribute) throws IOException {
        List<Element> theirs = all(from, tag).stream()
                .filter(each -> each.hasAttribute(attribute))
                .toList();
        List<Element> ours = all(to, tag).stream()
                .filter(each -> each.hasAttribute(attribute))
                .toList();
        if (theirs.size() != ours.size()) {
            throw new IOException("its devices were changed outside Drover; stop the VM to move it");
        }
        for (int index = 0; index < ours.size(); index++) {
            ours.get(index).setAttribute(attribute, theirs.get(index).getAttribute(attribute));
        }
    }

    private static void remove(Element domain, String tag) {
        all(domain, tag).forEach(each -> each.getParentNode().removeChild(each));
    }

    private static List<Element> all(Element domain, String tag) {
        NodeList found = domain.getElementsByTagName(tag);
        return IntStream.range(0, found.getLength())
                .mapToObj(index -> (Element) found.item(index))
                .toList();
    }

    private static Element parse(String xml) throws ParserConfigurationException, SAXException, IOException {
        DocumentBuilderFactory parsers = DocumentBuilderFactory.newDefaultNSInstance();
        parsers.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
        parsers.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
        return parsers.newDocumentBuilder()
                .parse(new InputSource(new StringReader(xml)))
                .getDocumentElement();
    }

    private static String print(Element domain) throws TransformerException {
        Transformer printer = TransformerFactory.newDefaultInstance().newTransformer();
        printer.setOutputProperty(OutputKeys.ENCODING, "US-ASCII");
        printer.setOutputProperty(OutputKeys.OMIT_XML_DECLARATION, "yes");
        StringWriter xml = new StringWriter();
        printer.transform(new DOMSource(domain), new StreamResult(xml));
        return xml.toString();
    }
}

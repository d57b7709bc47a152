package dev.drover.cli.ovf;

import dev.drover.cli.terminal.Text;
import dev.drover.protocol.Refusal;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.XMLConstants;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.NamedNodeMap;
import org.w3c.dom.Node;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/** An element of an OVF. Names are taken without their namespaces, in which exporters and versions differ. */
record Tag(Element element) {
    private static final String DEEPEST = "64";

    static Tag parse(byte[] xml) {
        try {
            DocumentBuilderFactory parsers = DocumentBuilderFactory.newDefaultNSInstance();
            parsers.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
            parsers.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
            parsers.setAttribute("jdk.xml.maxElementDepth", DEEPEST);
            DocumentBuilder parser = parsers.newDocumentBuilder();
            // The default one prints each error as well.
            parser.setErrorHandler(new DefaultHandler());
            return new Tag(parser.parse(new ByteArrayInputStream(xml)).getDocumentElement());
        } catch (SAXException | IOException e) {
            throw Refusal.invalid(
                            "The OVF is not XML that can be read: "
                                    + Text.shortened(String.valueOf(e.getMessage()), 200),
                            "Export the VM again.")
                    .exception();
        } catch (ParserConfigurationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** At any depth. */
    List<Tag> all(String name) {
        NodeList found = element.getElementsByTagNameNS("*", name);
        return IntStream.range(0, found.getLength())
                .mapToObj(index -> new Tag((Element) found.item(index)))
                .toList();
    }

    List<Tag> children(String pattern) {
        return Stream.iterate(element.getFirstChild(), Objects::nonNull, Node::getNextSibling)
                .filter(node -> node instanceof Element && node.getLocalName().matches(pattern))
                .map(node -> new Tag((Element) node))
                .toList();
    }

    /** Empty if it has no such child, as an attribute is. */
    String text(String child) {
        return children(child).stream().map(Tag::text).findFirst().orElse("");
    }

    String text() {
        return element.getTextContent().strip();
    }

    String attribute(String name) {
        NamedNodeMap attributes = element.getAttributes();
        return IntStream.range(0, attributes.getLength())
                .mapToObj(attributes::item)
                .filter(attribute -> name.equals(attribute.getLocalName()))
                .map(attribute -> attribute.getNodeValue().strip())
                .findFirst()
                .orElse("");
    }
}

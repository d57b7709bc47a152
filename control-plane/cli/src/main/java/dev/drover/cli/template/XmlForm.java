package dev.drover.cli.template;

import dev.drover.cli.reading.Fault;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.api.Checks;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import javax.xml.XMLConstants;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.parsers.SAXParserFactory;
import org.jspecify.annotations.Nullable;
import org.xml.sax.Attributes;
import org.xml.sax.InputSource;
import org.xml.sax.Locator;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.helpers.DefaultHandler;

/** Reads {@code <TEMPLATE>}. A DOCTYPE is refused, so no entity can be declared and nothing else is ever opened. */
final class XmlForm extends DefaultHandler {
    private static final int DEEPEST = 3;

    private final Deque<Element> open = new ArrayDeque<>();
    private final List<Attribute> attributes = new ArrayList<>();
    private final int linesBefore;
    private @Nullable Locator locator;

    private record Element(String name, int line, StringBuilder text, List<Attribute> children) {}

    private XmlForm(int linesBefore) {
        this.linesBefore = linesBefore;
    }

    static List<Attribute> read(String text) {
        // XML allows nothing before its declaration, not even a blank line.
        int start = text.indexOf('<');
        XmlForm form = new XmlForm(
                (int) text.chars().limit(start).filter(c -> c == '\n').count());
        try {
            SAXParserFactory factory = SAXParserFactory.newDefaultInstance();
            factory.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
            factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
            factory.newSAXParser().parse(new InputSource(new StringReader(text.substring(start))), form);
            return form.attributes;
        } catch (SAXException | IOException e) {
            int line = e instanceof SAXParseException placed
                    ? form.linesBefore + Math.max(1, placed.getLineNumber())
                    : form.line();
            String fault = String.valueOf(e.getMessage());
            throw new Fault(
                    line,
                    fault.contains("DOCTYPE")
                            ? "A template may have no DOCTYPE. Remove it, and write out what its entities stand for."
                            : "The XML is malformed: "
                                    + Text.shortened(fault, 200).strip()
                                    + " Correct it; a value with & or < goes in <![CDATA[...]]>.");
        } catch (ParserConfigurationException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void setDocumentLocator(Locator given) {
        locator = given;
    }

    @Override
    public void startElement(String uri, String localName, String name, Attributes marks) {
        String tag = "<" + Checks.shortened(name) + ">";
        if (open.isEmpty() && !name.equalsIgnoreCase("TEMPLATE")) {
            throw new Fault(line(), "The root is " + tag + ". Give only the <TEMPLATE> element.");
        } else if (open.size() == DEEPEST) {
            throw new Fault(line(), tag + " is inside an item of a vector, and vectors do not nest. Move it out.");
        } else if (!name.matches("\\w+")) {
            throw new Fault(line(), tag + " is not an attribute's name. Use only letters, digits and _.");
        }
        for (int i = 0; i < marks.getLength(); i++) {
            if (!marks.getQName(i).matches("xmlns(:.*)?|xsi:.*")) {
                throw new Fault(
                        line(),
                        tag + " has the XML attribute " + Checks.shortened(marks.getQName(i))
                                + ". Write it as an element.");
            }
        }
        open.push(new Element(name, line(), new StringBuilder(), new ArrayList<>()));
    }

    @Override
    public void characters(char[] text, int start, int length) {
        open.element().text().append(text, start, length);
    }

    @Override
    public void endElement(String uri, String localName, String name) {
        Element element = open.pop();
        String text = element.text().toString();
        if (!text.isBlank() && (open.isEmpty() || !element.children().isEmpty())) {
            throw new Fault(
                    element.line(),
                    "<" + Checks.shortened(name) + "> holds the stray text '" + Checks.shortened(text.strip())
                            + "'. Put it in an element.");
        } else if (open.isEmpty()) {
            attributes.addAll(element.children());
        } else if (element.children().isEmpty()) {
            open.element()
                    .children()
                    .add(Attribute.single(
                            open.size() > 1 ? open.element().name() : null,
                            name,
                            element.line(),
                            text.isBlank() ? "" : text));
        } else {
            open.element().children().add(Attribute.vector(name, element.line(), element.children()));
        }
    }

    private int line() {
        return linesBefore + (locator == null ? 1 : locator.getLineNumber());
    }
}

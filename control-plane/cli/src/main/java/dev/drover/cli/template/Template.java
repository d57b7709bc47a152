package dev.drover.cli.template;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.Reading;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.vm.VmSpec;
import java.util.List;

/** An OpenNebula template as a VM's spec, and a sentence for each thing in it that will not be quite so. */
public record Template(Document spec, List<String> warnings) {
    private static final int MOST_ATTRIBUTES = 2000;

    /** Refuses what it cannot read or honour, naming the line. {@code file} is only for the messages. */
    public static Template read(String file, String text, Overrides overrides) {
        Reading<Document> reading =
                Reading.of(file, warnings -> new Translation(parse(text), overrides, warnings).spec());
        return new Template(reading.result(), reading.warnings());
    }

    private static List<Attribute> parse(String saved) {
        if (saved.length() > VmSpec.MOST_BYTES) {
            throw new Fault(
                    0, "The template is over " + Sizes.format(VmSpec.MOST_BYTES) + ". Keep large data in an image.");
        }
        String text = saved.contains("\n") ? saved : saved.replace('\r', '\n');
        List<Attribute> attributes = text.stripLeading().startsWith("<") ? XmlForm.read(text) : TextForm.read(text);
        if (attributes.stream()
                        .mapToInt(attribute -> 1
                                + requireNonNullElse(attribute.items(), List.of())
                                        .size())
                        .sum()
                > MOST_ATTRIBUTES) {
            throw new Fault(
                    0, "The template has over " + MOST_ATTRIBUTES + " attributes. Keep large data in an image.");
        }
        return attributes;
    }
}

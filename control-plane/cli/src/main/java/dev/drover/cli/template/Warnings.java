package dev.drover.cli.template;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What a template asks for that will not be quite so. */
final class Warnings {
    private final Set<Warning> all = new LinkedHashSet<>();

    record Warning(int line, String text) {}

    /** {@code text} continues a sentence that begins with the attribute's name. */
    void add(Attribute attribute, String text) {
        all.add(new Warning(attribute.line(), attribute.path() + " " + text));
    }

    void ignored(Attribute attribute, String reason) {
        add(attribute, "is ignored: " + reason + ".");
    }

    List<Warning> byLine() {
        return all.stream().sorted(Comparator.comparingInt(Warning::line)).toList();
    }
}

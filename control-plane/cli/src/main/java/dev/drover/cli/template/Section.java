package dev.drover.cli.template;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.reading.Warnings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The attributes of a template or of a vector. Each is taken once, so that what is left over can be named. */
final class Section {
    private final Map<String, List<Attribute>> left = new LinkedHashMap<>();
    private final Warnings warnings;

    Section(List<Attribute> attributes, Warnings warnings) {
        this.warnings = warnings;
        attributes.forEach(attribute -> left.computeIfAbsent(attribute.name(), name -> new ArrayList<>())
                .add(attribute));
    }

    List<Attribute> takeAll(String name) {
        return requireNonNullElse(left.remove(name), List.of());
    }

    /** The one in force under any of these names, the preferred name first. An empty one counts as absent. */
    @Nullable
    Attribute take(String... names) {
        List<Attribute> given = Stream.of(names)
                .flatMap(name -> takeAll(name).stream())
                .filter(attribute -> !attribute.isEmpty())
                .toList();
        return given.isEmpty() ? null : first(given);
    }

    /** The first of each name that has not been taken. */
    List<Attribute> takeRest() {
        List<Attribute> rest = new ArrayList<>();
        for (List<Attribute> given : left.values()) {
            rest.add(
                    given.stream().allMatch(Attribute::isEmpty)
                            ? given.get(0)
                            : first(given.stream()
                                    .filter(attribute -> !attribute.isEmpty())
                                    .toList()));
        }
        left.clear();
        return rest;
    }

    private Attribute first(List<Attribute> given) {
        Attribute first = given.get(0);
        given.stream()
                .skip(1)
                .forEach(later -> warnings.ignored(later, first.name() + " on line " + first.line() + " stands"));
        return first;
    }
}

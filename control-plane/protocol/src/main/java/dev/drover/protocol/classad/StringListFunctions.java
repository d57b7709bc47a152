package dev.drover.protocol.classad;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Lists that are kept in a string, such as {@code "gcc, R, julia"}. The last argument may name other separators. */
final class StringListFunctions {
    private static final String COMMAS_AND_BLANKS = ", \t\r\n";

    private StringListFunctions() {}

    static List<Builtin> table() {
        return List.of(
                new Builtin("split", 1, 2, StringListFunctions::split),
                membership("stringListMember", String::compareTo),
                membership("stringListIMember", Ascii::compareIgnoringCase),
                new Builtin(
                        "stringListSize",
                        1,
                        2,
                        arguments -> Value.of(entries(arguments, 0, 1).size())),
                new Builtin("stringListSum", 1, 2, StringListFunctions::sum),
                Builtin.strict("stringListsIntersect", 2, 3, StringListFunctions::intersect));
    }

    private static Value split(Arguments arguments) {
        return Value.of(pieces(arguments.string(0), arguments.string(1, COMMAS_AND_BLANKS)).stream()
                .map(Value::of)
                .toList());
    }

    private static Builtin membership(String name, Comparator<String> order) {
        return new Builtin(name, 2, 3, arguments -> {
            if (arguments.isUndefined(0) && arguments.isUndefined(1)) {
                return Value.UNDEFINED;
            }
            // No entry is empty, so an undefined item is in no list.
            String wanted = arguments.string(0, "");
            List<String> entries = arguments.isUndefined(1) ? List.of() : entries(arguments, 1, 2);
            return Value.of(entries.stream().anyMatch(entry -> order.compare(entry, wanted) == 0));
        });
    }

    private static Value sum(Arguments arguments) {
        List<String> entries = entries(arguments, 0, 1);
        return entries.isEmpty()
                ? Value.of(0.0)
                : ListFunctions.sum(entries.stream().map(Conversions::number).toList());
    }

    private static Value intersect(Arguments arguments) {
        Set<String> first = new HashSet<>(entries(arguments, 0, 2));
        return Value.of(entries(arguments, 1, 2).stream().anyMatch(first::contains));
    }

    private static List<String> entries(Arguments arguments, int list, int separators) {
        return pieces(arguments.string(list), arguments.string(separators, COMMAS_AND_BLANKS)).stream()
                .map(String::trim)
                .filter(entry -> !entry.isEmpty())
                .toList();
    }

    /** Separators that stand together count as one, but a repeat of one that is no blank has an empty piece before it. */
    private static List<String> pieces(String text, String separators) {
        Set<Integer> cuts = separators.codePoints().boxed().collect(Collectors.toSet());
        List<String> pieces = new ArrayList<>();
        StringBuilder piece = new StringBuilder();
        int lastMark = -1;
        for (int c : text.codePoints().toArray()) {
            if (!cuts.contains(c)) {
                piece.appendCodePoint(c);
                lastMark = -1;
                continue;
            }
            if (!piece.isEmpty() || c == lastMark) {
                pieces.add(piece.toString());
                piece.setLength(0);
            }
            lastMark = Ascii.isBlank(c) ? lastMark : c;
        }
        if (!piece.isEmpty()) {
            pieces.add(piece.toString());
        }
        return pieces;
    }
}

package dev.drover.protocol.classad;

import static dev.drover.protocol.classad.Builtin.strict;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;

/** Building, cutting and comparing strings. */
final class TextFunctions {
    private TextFunctions() {}

    static List<Builtin> table() {
        return List.of(
                strict("strcat", 0, Builtin.ANY, arguments -> joined("", arguments.values())),
                new Builtin("join", 0, Builtin.ANY, TextFunctions::join),
                strict("substr", 2, 3, TextFunctions::substring),
                strict("toUpper", 1, 1, arguments -> Value.of(Ascii.upper(arguments.asString(0)))),
                strict("toLower", 1, 1, arguments -> Value.of(Ascii.lower(arguments.asString(0)))),
                comparison("strcmp", String::compareTo),
                comparison("stricmp", Ascii::compareIgnoringCase),
                comparison("versioncmp", TextFunctions::compareVersions),
                new Builtin("splitUserName", 1, 1, arguments -> splitAtSign(arguments.string(0), true)),
                new Builtin("splitSlotName", 1, 1, arguments -> splitAtSign(arguments.string(0), false)),
                new Builtin(
                        "interval",
                        1,
                        1,
                        arguments -> interval(arguments.asNumber(0).asLong())));
    }

    private static Builtin comparison(String name, Comparator<String> order) {
        return strict(
                name,
                2,
                2,
                arguments -> Value.of(Integer.signum(order.compare(arguments.asString(0), arguments.asString(1)))));
    }

    private static Value join(Arguments arguments) {
        int count = arguments.count();
        if (count == 0) {
            return Value.of("");
        } else if (count == 1 && arguments.isUndefined(0)) {
            return Value.UNDEFINED;
        }
        List<Value> parts = count <= 2 && arguments.get(count - 1) instanceof Value.Items list
                ? list.items()
                : arguments.values().subList(1, count);
        List<Value> defined =
                parts.stream().filter(part -> !part.equals(Value.UNDEFINED)).toList();
        if (defined.isEmpty() && !parts.isEmpty()) {
            return Value.UNDEFINED;
        }
        boolean unseparated = arguments.isUndefined(0) || (count == 1 && arguments.get(0) instanceof Value.Items);
        return joined(unseparated ? "" : arguments.asString(0), defined);
    }

    private static Value joined(String separator, List<Value> parts) {
        StringJoiner text = new StringJoiner(separator);
        for (Value part : parts) {
            Budget.requireRoomFor(text.add(Conversions.string(part)).length());
        }
        return Value.of(text.toString());
    }

    private static Value substring(Arguments arguments) {
        int[] characters = arguments.string(0).codePoints().toArray();
        long offset = arguments.integer(1);
        int start = clamp(offset < 0 ? characters.length + offset : offset, characters.length);
        int rest = characters.length - start;
        long length = arguments.count() > 2 ? arguments.integer(2) : rest;
        return Value.of(new String(characters, start, clamp(length < 0 ? rest + length : length, rest)));
    }

    private static int clamp(long value, int most) {
        return (int) Math.max(0, Math.min(value, most));
    }

    /** The order of strverscmp(3), in which digits after a leading zero are a fraction: 00, 01, 010, 09, 0, 1, 9, 10. */
    private static int compareVersions(String left, String right) {
        int at = Arrays.mismatch(left.toCharArray(), right.toCharArray());
        if (at < 0) {
            return 0;
        }
        int run = at;
        while (run > 0 && Ascii.isDigit(left.charAt(run - 1))) {
            run--;
        }
        int leftEnd = Ascii.endOfDigits(left, run);
        int rightEnd = Ascii.endOfDigits(right, run);
        if (leftEnd != rightEnd && leftEnd > run && rightEnd > run) {
            if (left.charAt(run) != '0' && right.charAt(run) != '0') {
                return leftEnd - rightEnd;
            } else if (Math.min(leftEnd, rightEnd) == at
                    && left.substring(run, at).chars().allMatch(digit -> digit == '0')) {
                return rightEnd - leftEnd;
            }
        }
        return Ascii.at(left, at) - Ascii.at(right, at);
    }

    private static Value splitAtSign(String name, boolean aloneComesFirst) {
        int at = name.indexOf('@');
        if (at < 0) {
            return splitAtSign(aloneComesFirst ? name + "@" : "@" + name, aloneComesFirst);
        }
        return Value.of(List.of(Value.of(name.substring(0, at)), Value.of(name.substring(at + 1))));
    }

    /** Days+hh:mm:ss, without the zeros and marks that would lead. */
    private static Value interval(long seconds) {
        String full = String.format(
                Locale.ROOT,
                "%d+%02d:%02d:%02d",
                Math.abs(seconds / 86_400),
                Math.abs(seconds / 3_600 % 24),
                Math.abs(seconds / 60 % 60),
                Math.abs(seconds % 60));
        int start = 0;
        while (start < full.length() - 1 && "0+:".indexOf(full.charAt(start)) >= 0) {
            start++;
        }
        return Value.of((seconds < 0 ? "-" : "") + full.substring(start));
    }
}

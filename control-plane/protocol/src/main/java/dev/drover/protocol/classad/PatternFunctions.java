package dev.drover.protocol.classad;

import static java.util.Objects.requireNonNullElse;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Regular expressions, by RE2/J: a search takes time in proportion to the pattern's size times the text's length. */
final class PatternFunctions {
    private static final Builtin REGEXP = Builtin.strict("regexp", 2, 3, PatternFunctions::search);
    private static final Builtin REGEXPS = Builtin.strict("regexps", 3, 4, PatternFunctions::substitute);

    /** What compiling costs for each character of a pattern, in steps. */
    private static final int COMPILING_COST = 250;
    /** And for each instruction, of which a counted repeat makes many. */
    private static final int WRITING_OUT_COST = 10;

    private PatternFunctions() {}

    static List<Builtin> table() {
        return List.of(REGEXP, REGEXPS);
    }

    /** What is wrong with the pattern, if this is a call of one of these functions and the pattern is written out. */
    static Optional<String> fault(Builtin function, List<Node> arguments) {
        String pattern = table().contains(function) ? literal(arguments.get(0)) : null;
        if (pattern == null) {
            return Optional.empty();
        }
        String options = arguments.size() == function.most() ? literal(arguments.get(function.most() - 1)) : null;
        try {
            compile(pattern, requireNonNullElse(options, ""));
            return Optional.empty();
        } catch (PatternSyntaxException e) {
            return Optional.of(
                    function.name() + " cannot use the pattern " + Value.of(pattern) + ": " + e.getDescription() + ".");
        }
    }

    private static @Nullable String literal(Node node) {
        return node instanceof Node.Literal literal && literal.value() instanceof Value.Text text ? text.value() : null;
    }

    private static Value search(Arguments arguments) {
        String text = arguments.string(1);
        Pattern pattern = pattern(arguments, arguments.string(2, ""));
        arguments.scope().budget().spend(pattern.programSize() * (1L + text.length()));
        return Value.of(pattern.matcher(text).find());
    }

    /** Gives the replacement alone, unless option f keeps the text around it. Option g goes on to every match. */
    private static Value substitute(Arguments arguments) {
        String text = arguments.string(1);
        String replacement = arguments.string(2);
        String options = Ascii.lower(arguments.string(3, ""));
        boolean keepsRest = options.contains("f");
        boolean repeats = options.contains("g");
        Pattern pattern = pattern(arguments, options);
        Matcher matcher = pattern.matcher(text);
        // A search may run to the end of the text, and each of its threads carries the places of all the groups.
        long costPerCharacter = pattern.programSize() * (1L + pattern.groupCount() / 8);
        StringBuilder result = new StringBuilder();
        int done = 0;
        do {
            arguments.scope().budget().spend(costPerCharacter * (1 + text.length() - done) + replacement.length());
            if (!matcher.find()) {
                break;
            }
            result.append(text, keepsRest ? done : matcher.start(), matcher.start());
            expand(replacement, matcher, result);
            done = matcher.end();
        } while (repeats);
        return Value.of(result.append(keepsRest ? text.substring(done) : "").toString());
    }

    private static void expand(String replacement, Matcher match, StringBuilder result) {
        int at = 0;
        while (at < replacement.length()) {
            char c = replacement.charAt(at++);
            if (c == '\\' && Ascii.isDigit(Ascii.at(replacement, at))) {
                int group = replacement.charAt(at++) - '0';
                if (group > match.groupCount()) {
                    throw new Arguments.WrongType();
                }
                result.append(requireNonNullElse(match.group(group), ""));
            } else {
                result.append(c);
            }
            Budget.requireRoomFor(result.length());
        }
    }

    private static Pattern pattern(Arguments arguments, String options) {
        String source = arguments.string(0);
        Budget budget = arguments.scope().budget();
        budget.spend(COMPILING_COST * (1L + Math.min(source.length(), Limits.PATTERN_SIZE)));
        try {
            Pattern pattern = compile(source, options);
            budget.spend((long) WRITING_OUT_COST * pattern.programSize());
            return pattern;
        } catch (PatternSyntaxException e) {
            throw new Arguments.WrongType();
        }
    }

    private static Pattern compile(String source, String options) {
        String letters = Ascii.lower(options);
        if (letters.contains("x")) {
            throw new PatternSyntaxException("the option x is not supported");
        }
        PatternGuard.check(source, letters.contains("i"));
        return Pattern.compile(
                source,
                (letters.contains("i") ? Pattern.CASE_INSENSITIVE : 0)
                        | (letters.contains("m") ? Pattern.MULTILINE : 0)
                        | (letters.contains("s") ? Pattern.DOTALL : 0));
    }
}

package dev.drover.protocol.classad;

import static dev.drover.protocol.classad.Builtin.strict;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The table of functions, and those of them that test, convert and evaluate. */
final class Builtins {
    /** Only one branch may be evaluated, so the parser makes a choice of each call that has three arguments. */
    static final String IF_THEN_ELSE = "ifThenElse";

    /** What starting the parser costs, and then each character, in steps. */
    private static final int PARSING_COST = 10;

    private static final Map<String, Builtin> BY_NAME = Stream.of(
                    table(),
                    NumberFunctions.table(),
                    ListFunctions.table(),
                    TextFunctions.table(),
                    StringListFunctions.table(),
                    PatternFunctions.table())
            .flatMap(List::stream)
            .collect(Collectors.toMap(function -> Ascii.lower(function.name()), function -> function));

    private Builtins() {}

    static @Nullable Builtin find(String name) {
        return BY_NAME.get(Ascii.lower(name));
    }

    static List<Builtin> all() {
        return BY_NAME.values().stream()
                .sorted(Comparator.comparing(Builtin::name))
                .toList();
    }

    private static List<Builtin> table() {
        return List.of(
                test("isUndefined", "undefined"),
                test("isError", "error"),
                test("isString", "string"),
                test("isInteger", "integer"),
                test("isReal", "real"),
                test("isBoolean", "boolean"),
                test("isList", "list"),
                test("isClassAd", "record"),
                strict("int", 1, 1, Builtins::toInteger),
                strict("real", 1, 1, arguments -> Value.of(arguments.asNumber(0).asDouble())),
                strict("string", 1, 1, arguments -> Value.of(arguments.asString(0))),
                strict("bool", 1, 1, Builtins::toBoolean),
                new Builtin(IF_THEN_ELSE, 3, 3, arguments -> {
                    throw new IllegalStateException("The parser leaves no such call.");
                }),
                new Builtin("time", 0, 0, arguments -> arguments.scope().now()),
                new Builtin("eval", 1, 1, Builtins::eval));
    }

    private static Builtin test(String name, String type) {
        return new Builtin(
                name, 1, 1, arguments -> Value.of(arguments.get(0).typeName().equals(type)));
    }

    private static Value toInteger(Arguments arguments) {
        Value value = arguments.get(0) instanceof Value.Text text ? Conversions.number(text.value()) : arguments.get(0);
        return value instanceof Value.Real real
                ? Conversions.integer(real.value())
                : Value.of(Arguments.as(Value.Numeric.class, value).asLong());
    }

    private static Value toBoolean(Arguments arguments) {
        if (!(arguments.get(0) instanceof Value.Text text)) {
            return Operations.condition(arguments.get(0));
        }
        return switch (Ascii.lower(text.value())) {
            case "true" -> Value.TRUE;
            case "false" -> Value.FALSE;
            default -> Value.UNDEFINED;
        };
    }

    private static Value eval(Arguments arguments) {
        String text = arguments.asString(0);
        Budget budget = arguments.scope().budget();
        budget.spend(PARSING_COST * (1L + text.length()));
        // The parser and this call take more stack than an operator does, so they count as two levels more.
        budget.enter();
        budget.enter();
        try {
            return arguments
                    .scope()
                    .evaluate(Parser.parse(text, budget.nestingLeft()).root());
        } catch (SyntaxError.Found e) {
            return Value.ERROR;
        } finally {
            budget.leave();
            budget.leave();
        }
    }
}

package dev.drover.protocol.classad;

import static dev.drover.protocol.classad.Builtin.strict;

import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.BinaryOperator;

/** Searching and summing up lists. */
final class ListFunctions {
    private ListFunctions() {}

    static List<Builtin> table() {
        return List.of(
                strict("size", 1, 1, ListFunctions::size),
                strict("member", 2, 2, arguments -> contains(arguments, ListFunctions::equal)),
                new Builtin(
                        "identicalMember",
                        2,
                        2,
                        arguments -> arguments.isUndefined(1)
                                ? Value.UNDEFINED
                                : contains(arguments, Operations::identical)),
                strict("sum", 1, 1, arguments -> sum(defined(arguments))),
                strict("avg", 1, 1, arguments -> average(defined(arguments))),
                strict(
                        "min",
                        1,
                        1,
                        arguments -> extreme(arguments, (a, b) -> Operations.arithmetic(a, b, Math::min, Math::min))),
                strict(
                        "max",
                        1,
                        1,
                        arguments -> extreme(arguments, (a, b) -> Operations.arithmetic(a, b, Math::max, Math::max))));
    }

    static Value sum(List<Value> numbers) {
        return numbers.stream().reduce(Value.of(0), Operator.PLUS::apply);
    }

    private static Value size(Arguments arguments) {
        if (arguments.get(0) instanceof Value.Text text) {
            return Value.of(text.value().codePointCount(0, text.value().length()));
        } else if (arguments.get(0) instanceof Value.Fields record) {
            return Value.of(record.fields().size());
        }
        return Value.of(arguments.list(0).size());
    }

    private static boolean equal(Value left, Value right) {
        return Operator.EQUAL.apply(left, right).isTrue();
    }

    private static Value contains(Arguments arguments, BiPredicate<Value, Value> matches) {
        Value wanted = arguments.get(0);
        if (wanted instanceof Value.Items || wanted instanceof Value.Fields) {
            return Value.ERROR;
        }
        return Value.of(arguments.list(1).stream().anyMatch(item -> matches.test(item, wanted)));
    }

    private static List<Value> defined(Arguments arguments) {
        return arguments.list(0).stream()
                .filter(item -> !item.equals(Value.UNDEFINED))
                .toList();
    }

    private static Value average(List<Value> numbers) {
        Value total = numbers.stream().reduce(Value.of(0.0), Operator.PLUS::apply);
        return numbers.isEmpty() ? Value.of(0) : Operator.DIVIDE.apply(total, Value.of(numbers.size()));
    }

    private static Value extreme(Arguments arguments, BinaryOperator<Value> pick) {
        List<Value> numbers = defined(arguments);
        return numbers.isEmpty() ? Value.UNDEFINED : numbers.stream().reduce(numbers.get(0), pick);
    }
}

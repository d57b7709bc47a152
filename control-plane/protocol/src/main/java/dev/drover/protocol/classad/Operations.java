package dev.drover.protocol.classad;

import java.util.function.DoubleBinaryOperator;
import java.util.function.IntPredicate;
import java.util.function.LongBinaryOperator;

/** What operators do with each type of value. */
final class Operations {
    private Operations() {}

    /** True, false, undefined or error. */
    static Value condition(Value value) {
        return value instanceof Value.Numeric ? Value.of(value.isTrue()) : mismatch(value, value);
    }

    static Value prefix(char sign, Value operand) {
        if (sign == '!' && operand instanceof Value.Numeric) {
            return Value.of(!operand.isTrue());
        } else if (operand instanceof Value.Int number) {
            return sign == '+' ? number : Value.of(sign == '-' ? -number.value() : ~number.value());
        } else if (operand instanceof Value.Real number && sign != '~') {
            return sign == '+' ? number : Value.of(-number.value());
        }
        return mismatch(operand, operand);
    }

    /** Integers wrap round. A division by zero, and a real that is not finite, give error. */
    static Value arithmetic(Value left, Value right, LongBinaryOperator onIntegers, DoubleBinaryOperator onReals) {
        if (!(left instanceof Value.Numeric a && right instanceof Value.Numeric b)) {
            return mismatch(left, right);
        } else if (eitherIsReal(a, b)) {
            return Value.of(onReals.applyAsDouble(a.asDouble(), b.asDouble()));
        }
        try {
            return Value.of(onIntegers.applyAsLong(a.asLong(), b.asLong()));
        } catch (ArithmeticException e) {
            return Value.ERROR;
        }
    }

    static Value bits(Value left, Value right, LongBinaryOperator operation) {
        return left instanceof Value.Int a && right instanceof Value.Int b
                ? Value.of(operation.applyAsLong(a.value(), b.value()))
                : mismatch(left, right);
    }

    static Value compare(Value left, Value right, IntPredicate accepts) {
        if (left instanceof Value.Text a && right instanceof Value.Text b) {
            return Value.of(accepts.test(Ascii.compareIgnoringCase(a.value(), b.value())));
        } else if (left instanceof Value.Numeric a && right instanceof Value.Numeric b) {
            return Value.of(accepts.test(
                    eitherIsReal(a, b)
                            ? (int) Math.signum(a.asDouble() - b.asDouble())
                            : Long.compare(a.asLong(), b.asLong())));
        }
        return mismatch(left, right);
    }

    static boolean identical(Value left, Value right) {
        return (left instanceof Value.Real a && right instanceof Value.Real b)
                ? a.value() == b.value()
                : left.equals(right);
    }

    static Value select(Value container, Value key) {
        if (container instanceof Value.Items list && key instanceof Value.Int index) {
            boolean within = index.value() >= 0 && index.value() < list.items().size();
            return within ? list.items().get((int) index.value()) : Value.ERROR;
        } else if (container instanceof Value.Fields record && key instanceof Value.Text name) {
            return record.fields().getOrDefault(name.value(), Value.UNDEFINED);
        }
        return mismatch(container, key);
    }

    private static boolean eitherIsReal(Value left, Value right) {
        return left instanceof Value.Real || right instanceof Value.Real;
    }

    /** For operands of the wrong types: error wins over undefined, which wins over the clash. */
    private static Value mismatch(Value left, Value right) {
        boolean failed = left.equals(Value.ERROR) || right.equals(Value.ERROR);
        boolean unknown = left.equals(Value.UNDEFINED) || right.equals(Value.UNDEFINED);
        return unknown && !failed ? Value.UNDEFINED : Value.ERROR;
    }
}

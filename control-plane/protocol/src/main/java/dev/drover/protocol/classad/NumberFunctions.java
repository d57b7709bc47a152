package dev.drover.protocol.classad;

import java.util.List;
import java.util.function.DoubleUnaryOperator;

/** Rounding and powers. As in HTCondor, they give error for undefined. */
final class NumberFunctions {
    private NumberFunctions() {}

    static List<Builtin> table() {
        return List.of(
                rounding("floor", Math::floor),
                rounding("ceiling", Math::ceil),
                rounding("round", Math::rint),
                new Builtin("pow", 2, 2, NumberFunctions::pow),
                new Builtin("quantize", 2, 2, NumberFunctions::quantize));
    }

    private static Builtin rounding(String name, DoubleUnaryOperator round) {
        return new Builtin(name, 1, 1, arguments -> {
            Value.Numeric number = arguments.asNumber(0);
            return number instanceof Value.Int ? number : Conversions.integer(round.applyAsDouble(number.asDouble()));
        });
    }

    private static Value pow(Arguments arguments) {
        Value.Numeric base = arguments.asNumber(0);
        Value.Numeric exponent = arguments.asNumber(1);
        return Operations.arithmetic(
                base,
                exponent.asLong() < 0 ? Value.of(exponent.asDouble()) : exponent,
                NumberFunctions::exactPower,
                StrictMath::pow);
    }

    private static long exactPower(long base, long exponent) {
        long power = 1;
        for (long bit = Long.highestOneBit(exponent); bit != 0; bit >>= 1) {
            power = Math.multiplyExact(Math.multiplyExact(power, power), (exponent & bit) == 0 ? 1 : base);
        }
        return power;
    }

    private static Value quantize(Arguments arguments) {
        Value.Numeric amount = arguments.asNumber(0);
        if (!(arguments.get(1) instanceof Value.Items sizes)) {
            return nextMultiple(amount, arguments.asNumber(1));
        }
        Value.Numeric size = new Value.Int(0);
        for (Value item : sizes.items()) {
            size = Conversions.numeric(item);
            if (Operator.AT_LEAST.apply(size, amount).isTrue()) {
                return item;
            }
        }
        return nextMultiple(amount, size);
    }

    private static Value nextMultiple(Value.Numeric amount, Value.Numeric step) {
        if (!step.isTrue()) {
            return amount;
        }
        return Operations.arithmetic(
                amount,
                step,
                (a, b) -> Math.subtractExact(a, Math.floorMod(a, b < 0 ? b : -b)),
                (a, b) -> Math.ceil(a / Math.abs(b)) * Math.abs(b));
    }
}

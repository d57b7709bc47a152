package dev.drover.protocol.classad;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Locale;

/** How functions turn one type into another. What cannot be turned throws {@link Arguments.WrongType}. */
final class Conversions {
    private static final MathContext PRINTED_DIGITS = new MathContext(16, RoundingMode.HALF_EVEN);

    private Conversions() {}

    static String string(Value value) {
        if (value instanceof Value.Absent) {
            throw new Arguments.WrongType();
        } else if (value instanceof Value.Real real && real.value() != 0) {
            // HTCondor's form. Rounding first takes the digits from the exact value, as C does.
            return String.format(Locale.ROOT, "%.15E", new BigDecimal(real.value(), PRINTED_DIGITS));
        }
        return value instanceof Value.Text text ? text.value() : value.toString();
    }

    static Value.Numeric numeric(Value value) {
        if (value instanceof Value.Int integer) {
            return integer;
        }
        Value number = value instanceof Value.Text text ? number(text.value()) : value;
        return new Value.Real(Arguments.as(Value.Numeric.class, number).asDouble());
    }

    /** The decimal number that a text starts with, after any blanks: an integer where it can be, or else error. */
    static Value number(String text) {
        String rest = text.trim();
        int start = rest.startsWith("-") || rest.startsWith("+") ? 1 : 0;
        int end = Lexer.endOfNumber(rest, start);
        if (end == start) {
            return Value.ERROR;
        }
        String number = rest.substring(0, end);
        try {
            return end == Ascii.endOfDigits(rest, start) ? Value.of(Long.parseLong(number)) : real(number);
        } catch (NumberFormatException tooLarge) {
            return real(number);
        }
    }

    /** Error for a number that does not fit 64 bits. */
    static Value integer(double whole) {
        return whole >= -0x1p63 && whole < 0x1p63 ? Value.of((long) whole) : Value.ERROR;
    }

    private static Value real(String number) {
        return Value.of(Double.parseDouble(number));
    }
}

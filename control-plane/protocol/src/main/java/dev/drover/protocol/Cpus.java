package dev.drover.protocol;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** A share of a host's processors, held in thousandths so that a ledger adds up exactly. In JSON, a plain number. */
public record Cpus(long millis) {
    public static final Cpus NONE = new Cpus(0);
    public static final Cpus ONE = new Cpus(1000);

    private static final BigDecimal STEP = new BigDecimal("0.001");
    private static final BigDecimal MOST = BigDecimal.valueOf(1_000_000);

    /** Rounds up to a thousandth. */
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static Cpus of(BigDecimal count) {
        if (count.abs().compareTo(MOST) > 0) {
            throw Refusal.invalid("cpus is " + count + ", which no host has.", "Ask for at most " + MOST + ".")
                    .exception();
        }
        // Checked before scaling, which takes for ever on a number like 1e-999999999.
        if (count.abs().compareTo(STEP) < 0) {
            return new Cpus(count.signum());
        }
        return new Cpus(count.movePointRight(3).setScale(0, RoundingMode.UP).longValueExact());
    }

    @JsonValue
    public BigDecimal count() {
        return millis % 1000 == 0
                ? BigDecimal.valueOf(millis / 1000)
                : BigDecimal.valueOf(millis, 3).stripTrailingZeros();
    }

    public int roundedUp() {
        return Math.toIntExact((millis + 999) / 1000);
    }

    @Override
    public String toString() {
        return count().toPlainString();
    }
}

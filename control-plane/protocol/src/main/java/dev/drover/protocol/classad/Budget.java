package dev.drover.protocol.classad;

import java.util.Map;

/** What one evaluation may still use. */
final class Budget {
    /** A real may be turned into this many digits, which is slow. */
    private static final int REAL_COST = 16;

    private long steps = Limits.STEPS;
    private int depth = Limits.DEPTH;

    /** Ends the whole evaluation with error, so that no {@code isError} turns a limit or a cycle into an answer. */
    static final class Exceeded extends RuntimeException {
        Exceeded() {
            super(null, null, false, false);
        }
    }

    void enter() {
        spend(1);
        require(--depth >= 0);
    }

    void leave() {
        depth++;
    }

    /** The share of the parser's nesting that the stack still has room for. */
    int nestingLeft() {
        return Limits.NESTING * depth / Limits.DEPTH;
    }

    void spend(long work) {
        steps -= work;
        require(steps >= 0);
    }

    /** Pays for going through a value, and returns it if it is within the limits on values. */
    Value admit(Value value) {
        requireRoomFor(measure(value, Limits.VALUE_NESTING));
        return value;
    }

    static void requireRoomFor(long size) {
        require(size <= Limits.VALUE_SIZE);
    }

    /** Lists share their parts, so one can be far larger than the memory it takes: the walk pays as it goes. */
    private long measure(Value value, int nesting) {
        long size = value instanceof Value.Text text ? text.value().length() : 0;
        spend(value instanceof Value.Real ? REAL_COST : 1 + size);
        if (value instanceof Value.Items list) {
            require(nesting > 0);
            for (Value item : list.items()) {
                size += 1 + measure(item, nesting - 1);
            }
        } else if (value instanceof Value.Fields record) {
            require(nesting > 0);
            for (Map.Entry<String, Value> field : record.fields().entrySet()) {
                spend(field.getKey().length());
                size += 1 + field.getKey().length() + measure(field.getValue(), nesting - 1);
            }
        }
        return size;
    }

    private static void require(boolean withinLimit) {
        if (!withinLimit) {
            throw new Exceeded();
        }
    }
}

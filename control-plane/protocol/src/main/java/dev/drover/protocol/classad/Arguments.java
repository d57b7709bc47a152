package dev.drover.protocol.classad;

import java.util.List;

/** What a function was given. Asking for an argument as a type that it does not have makes the call give error. */
record Arguments(List<Value> values, Scope scope) {
    static final class WrongType extends RuntimeException {
        WrongType() {
            super(null, null, false, false);
        }
    }

    static <T extends Value> T as(Class<T> type, Value value) {
        if (!type.isInstance(value)) {
            throw new WrongType();
        }
        return type.cast(value);
    }

    int count() {
        return values.size();
    }

    Value get(int index) {
        return values.get(index);
    }

    boolean isUndefined(int index) {
        return get(index).equals(Value.UNDEFINED);
    }

    String string(int index) {
        return as(Value.Text.class, get(index)).value();
    }

    /** An optional argument. */
    String string(int index, String otherwise) {
        return index < count() && !isUndefined(index) ? string(index) : otherwise;
    }

    long integer(int index) {
        return as(Value.Int.class, get(index)).value();
    }

    List<Value> list(int index) {
        return as(Value.Items.class, get(index)).items();
    }

    /** Converted as by {@code string}. */
    String asString(int index) {
        return Conversions.string(get(index));
    }

    /** An integer as it is, and anything else converted as by {@code real}. */
    Value.Numeric asNumber(int index) {
        return Conversions.numeric(get(index));
    }
}

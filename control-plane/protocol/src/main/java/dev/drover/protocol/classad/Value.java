package dev.drover.protocol.classad;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;

/** What an expression gives. Each kind is immutable, and its {@code toString()} is a ClassAd literal. */
public sealed interface Value {
    Value UNDEFINED = Absent.UNDEFINED;
    Value ERROR = Absent.ERROR;
    Value TRUE = of(true);
    Value FALSE = of(false);

    static Value of(boolean value) {
        return new Bool(value);
    }

    static Value of(long value) {
        return new Int(value);
    }

    /** Error for an infinity or NaN. */
    static Value of(double value) {
        return Double.isFinite(value) ? new Real(value) : ERROR;
    }

    static Value of(String value) {
        return new Text(value);
    }

    static Value of(List<Value> items) {
        return new Items(items);
    }

    /** One of boolean, integer, real, string, list, record, undefined and error. */
    String typeName();

    /** Whether this holds as a condition: it is true, or a number other than 0. */
    boolean isTrue();

    /** A value that counts in arithmetic, where a boolean is 0 or 1. */
    sealed interface Numeric extends Value {
        double asDouble();

        /** Truncated toward zero. */
        long asLong();
    }

    /** The two results that carry no data. */
    enum Absent implements Value {
        UNDEFINED,
        ERROR;

        @Override
        public String typeName() {
            return name().toLowerCase(Locale.ROOT);
        }

        @Override
        public boolean isTrue() {
            return false;
        }

        @Override
        public String toString() {
            return typeName();
        }
    }

    record Bool(boolean value) implements Numeric {
        @Override
        public String typeName() {
            return "boolean";
        }

        @Override
        public boolean isTrue() {
            return value;
        }

        @Override
        public double asDouble() {
            return value ? 1 : 0;
        }

        @Override
        public long asLong() {
            return value ? 1 : 0;
        }

        @Override
        public String toString() {
            return Boolean.toString(value);
        }
    }

    record Int(long value) implements Numeric {
        @Override
        public String typeName() {
            return "integer";
        }

        @Override
        public boolean isTrue() {
            return value != 0;
        }

        @Override
        public double asDouble() {
            return (double) value;
        }

        @Override
        public long asLong() {
            return value;
        }

        @Override
        public String toString() {
            return Long.toString(value);
        }
    }

    /** Always finite, so that it has a literal and a JSON number. */
    record Real(double value) implements Numeric {
        public Real {
            if (!Double.isFinite(value)) {
                throw new IllegalArgumentException("A real must be finite: " + value);
            }
        }

        @Override
        public String typeName() {
            return "real";
        }

        @Override
        public boolean isTrue() {
            return value != 0;
        }

        @Override
        public double asDouble() {
            return value;
        }

        @Override
        public long asLong() {
            return (long) value;
        }

        @Override
        public String toString() {
            return Double.toString(value);
        }
    }

    /** A string. */
    record Text(String value) implements Value {
        @Override
        public String typeName() {
            return "string";
        }

        @Override
        public boolean isTrue() {
            return false;
        }

        @Override
        public String toString() {
            return Quoting.quote(value, '"');
        }
    }

    /** A list. */
    record Items(List<Value> items) implements Value {
        public Items {
            items = List.copyOf(items);
        }

        @Override
        public String typeName() {
            return "list";
        }

        @Override
        public boolean isTrue() {
            return false;
        }

        @Override
        public String toString() {
            StringJoiner literal = new StringJoiner(", ", "{", "}");
            for (Value item : items) {
                literal.add(item.toString());
            }
            return literal.toString();
        }
    }

    /** A record. Its fields are sorted and found by name, whatever the case. */
    record Fields(Map<String, Value> fields) implements Value {
        public Fields {
            SortedMap<String, Value> sorted = new TreeMap<>(Ascii::compareIgnoringCase);
            sorted.putAll(fields);
            fields = Collections.unmodifiableSortedMap(sorted);
        }

        @Override
        public String typeName() {
            return "record";
        }

        @Override
        public boolean isTrue() {
            return false;
        }

        @Override
        public String toString() {
            StringJoiner literal = new StringJoiner("; ", "[", "]");
            for (Map.Entry<String, Value> field : fields.entrySet()) {
                literal.add(Quoting.name(field.getKey()) + " = " + field.getValue());
            }
            return literal.toString();
        }
    }
}

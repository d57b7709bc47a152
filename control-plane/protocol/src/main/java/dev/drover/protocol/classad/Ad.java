package dev.drover.protocol.classad;

import java.util.HashMap;
import java.util.Map;

/** Named expressions that describe one thing, such as a slot or a job. It is immutable, and names ignore case. */
public final class Ad {
    public static final Ad EMPTY = builder().build();

    private final Map<String, Node> definitions;

    private Ad(Map<String, Node> definitions) {
        this.definitions = new HashMap<>(definitions);
    }

    public static Builder builder() {
        return new Builder();
    }

    /** Keyed by name in lower case. */
    Map<String, Node> definitions() {
        return definitions;
    }

    /** Of two attributes with one name, the later is kept. */
    public static final class Builder {
        private final Map<String, Node> definitions = new HashMap<>();

        private Builder() {}

        public Builder put(String name, Expression expression) {
            return define(name, expression.root());
        }

        public Builder put(String name, Value value) {
            return define(name, new Node.Literal(value));
        }

        public Builder put(String name, long value) {
            return put(name, Value.of(value));
        }

        public Builder put(String name, double value) {
            return put(name, Value.of(value));
        }

        public Builder put(String name, boolean value) {
            return put(name, Value.of(value));
        }

        /** The text becomes a string. It is not parsed. */
        public Builder put(String name, String value) {
            return put(name, Value.of(value));
        }

        public Ad build() {
            return new Ad(definitions);
        }

        private Builder define(String name, Node definition) {
            definitions.put(Ascii.lower(name), definition);
            return this;
        }
    }
}

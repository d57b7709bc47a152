package dev.drover.protocol.classad;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A part of a parsed expression. Nothing changes it once the parser is done. */
sealed interface Node {
    /** Only {@link Scope#evaluate} calls this, since it keeps count of depth and work. */
    Value valueIn(Scope scope);

    /** The ad in which a name is looked up. */
    enum Side {
        MY,
        TARGET,
        EITHER
    }

    record Literal(Value value) implements Node {
        @Override
        public Value valueIn(Scope scope) {
            return value;
        }
    }

    /** {@code key} is the name in lower case. */
    record Attribute(Side side, String name, String key) implements Node {
        @Override
        public Value valueIn(Scope scope) {
            return scope.read(this);
        }
    }

    record Prefix(char sign, Node operand) implements Node {
        @Override
        public Value valueIn(Scope scope) {
            return Operations.prefix(sign, scope.evaluate(operand));
        }
    }

    record Link(Operator operator, Node operand) {}

    /** Operators that apply from left to right, each to the result so far. */
    record Chain(Node first, List<Link> links) implements Node {
        @Override
        public Value valueIn(Scope scope) {
            Value result = scope.evaluate(first);
            for (Link link : links) {
                Value decided = link.operator().decidedBy(result);
                if (decided != null) {
                    result = decided;
                } else {
                    // No operator looks at more of its left operand than there is of its right one.
                    Value operand = scope.budget().admit(scope.evaluate(link.operand()));
                    result = link.operator().apply(result, operand);
                }
            }
            return result;
        }
    }

    record Branch(Node condition, Node then) {}

    /** {@code a ? b : c ? d : otherwise}. */
    record Choice(List<Branch> branches, Node otherwise) implements Node {
        @Override
        public Value valueIn(Scope scope) {
            for (Branch branch : branches) {
                Value condition = Operations.condition(scope.evaluate(branch.condition()));
                if (condition instanceof Value.Absent) {
                    return condition;
                } else if (condition.isTrue()) {
                    return scope.evaluate(branch.then());
                }
            }
            return scope.evaluate(otherwise);
        }
    }

    record ListOf(List<Node> items) implements Node {
        @Override
        public Value valueIn(Scope scope) {
            return scope.budget().admit(Value.of(scope.evaluateAll(items)));
        }
    }

    /** Both maps are keyed by the fields' names in lower case. */
    record RecordOf(Map<String, String> spellings, Map<String, Node> definitions) implements Node {
        @Override
        public Value valueIn(Scope scope) {
            Scope inner = scope.nested(definitions);
            Map<String, Value> fields = new HashMap<>();
            for (Map.Entry<String, String> field : spellings.entrySet()) {
                fields.put(field.getValue(), inner.valueOf(field.getKey()));
            }
            return scope.budget().admit(new Value.Fields(fields));
        }
    }

    /** {@code function} is absent if there is none of that name. */
    record Call(String name, @Nullable Builtin function, List<Node> arguments) implements Node {
        @Override
        public Value valueIn(Scope scope) {
            return function == null || !function.takes(arguments.size())
                    ? Value.ERROR
                    : function.call(scope.evaluateAll(arguments), scope);
        }

        /** Why this call can only give error, if that is so. */
        Optional<String> fault() {
            if (function == null) {
                return Optional.of("There is no function named " + Quoting.name(name) + ".");
            } else if (!function.takes(arguments.size())) {
                return Optional.of(function.name() + " takes " + function.arity() + ", not " + arguments.size() + ".");
            }
            return PatternFunctions.fault(function, arguments);
        }
    }
}

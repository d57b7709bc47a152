package dev.drover.protocol.classad;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An ad, or a record written inside one, during one evaluation. Each of its attributes is evaluated at most once. */
final class Scope {
    private static final String CURRENT_TIME = "currenttime";

    private final Evaluation evaluation;
    private final Map<String, Node> definitions;
    private final boolean inTarget;
    private final @Nullable Scope outer;
    /** An attribute's value is empty while it is being worked out. */
    private final Map<String, Optional<Value>> values = new HashMap<>();

    Scope(Evaluation evaluation, Map<String, Node> definitions, boolean inTarget, @Nullable Scope outer) {
        this.evaluation = evaluation;
        this.definitions = definitions;
        this.inTarget = inTarget;
        this.outer = outer;
    }

    Scope nested(Map<String, Node> fields) {
        return new Scope(evaluation, fields, inTarget, this);
    }

    Budget budget() {
        return evaluation.budget();
    }

    Value now() {
        return evaluation.now();
    }

    Value evaluate(Node node) {
        budget().enter();
        Value value = node.valueIn(this);
        budget().leave();
        return value;
    }

    List<Value> evaluateAll(List<Node> nodes) {
        List<Value> results = new ArrayList<>(nodes.size());
        for (Node node : nodes) {
            results.add(evaluate(node));
        }
        return results;
    }

    Value read(Node.Attribute attribute) {
        Scope holder = holderOf(attribute);
        if (holder.outer != null) {
            return holder.valueOf(attribute.key());
        }
        // Noting it first puts an attribute before those that it reads, and leaves it as error if a limit is met.
        evaluation.note(attribute, holder.inTarget, Value.ERROR);
        Value value = holder.valueOf(attribute.key());
        evaluation.note(attribute, holder.inTarget, value);
        return value;
    }

    Value valueOf(String key) {
        Node definition = definitions.get(key);
        if (definition == null) {
            return key.equals(CURRENT_TIME) ? now() : Value.UNDEFINED;
        }
        Optional<Value> known = values.putIfAbsent(key, Optional.empty());
        if (known != null) {
            return known.orElseThrow(Budget.Exceeded::new);
        }
        Value value = evaluate(definition);
        values.put(key, Optional.of(value));
        return value;
    }

    /** A bare name that nothing defines is counted to this side's ad. */
    private Scope holderOf(Node.Attribute attribute) {
        Scope own = evaluation.ad(inTarget);
        Scope other = evaluation.ad(!inTarget);
        if (attribute.side() != Node.Side.EITHER) {
            return attribute.side() == Node.Side.MY ? own : other;
        }
        for (Scope scope = this; scope != null; scope = scope.outer) {
            if (scope.definitions.containsKey(attribute.key())) {
                return scope;
            }
        }
        return other.definitions.containsKey(attribute.key()) ? other : own;
    }
}

package dev.drover.protocol.classad;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The state of one evaluation: its two ads, its time and budget, and what it has read. */
final class Evaluation {
    private final Budget budget = new Budget();
    private final Scope my;
    private final Scope target;
    private final Value now;
    private final @Nullable Map<String, Reading> readings;

    private record Reading(String name, Value value) {}

    Evaluation(Ad my, Ad target, Instant now, boolean explaining) {
        this.now = Value.of(now.getEpochSecond());
        this.readings = explaining ? new LinkedHashMap<>() : null;
        this.my = new Scope(this, my.definitions(), false, null);
        this.target = new Scope(this, target.definitions(), true, null);
    }

    Value run(Node root) {
        try {
            return my.evaluate(root);
        } catch (Budget.Exceeded e) {
            return Value.ERROR;
        }
    }

    Budget budget() {
        return budget;
    }

    Value now() {
        return now;
    }

    Scope ad(boolean isTarget) {
        return isTarget ? target : my;
    }

    /** A later note on the same attribute replaces the value, but keeps the place and the spelling. */
    void note(Node.Attribute attribute, boolean inTarget, Value value) {
        if (readings != null) {
            String prefix = inTarget ? "TARGET." : "";
            readings.merge(
                    prefix + attribute.key(),
                    new Reading(prefix + Quoting.name(attribute.name()), value),
                    (first, latest) -> new Reading(first.name(), latest.value()));
        }
    }

    Map<String, Value> read() {
        Map<String, Value> read = new LinkedHashMap<>();
        requireNonNull(readings).values().forEach(reading -> read.put(reading.name(), reading.value()));
        return read;
    }
}

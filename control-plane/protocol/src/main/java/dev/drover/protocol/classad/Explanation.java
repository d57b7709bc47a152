package dev.drover.protocol.classad;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * An expression's value, and what it came from.
 *
 * @param read the attributes that were read, directly or through others, in the order in which they were first asked
 *     for. Each has the spelling of that first use, after {@code TARGET.} if it is the target's. One that was not found
 *     is there as undefined.
 */
public record Explanation(Value value, Map<String, Value> read) {
    public Explanation {
        read = Collections.unmodifiableMap(new LinkedHashMap<>(read));
    }
}

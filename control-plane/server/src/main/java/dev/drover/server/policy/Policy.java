package dev.drover.server.policy;

import dev.drover.protocol.api.host.Setting;
import dev.drover.protocol.classad.Expression;
import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;

/** The expressions that an owner has set, by the names of {@link Setting}. */
public record Policy(SortedMap<String, Expression> expressions) {
    public static final Policy DEDICATED = new Policy(new TreeMap<>());

    public Policy {
        expressions = Collections.unmodifiableSortedMap(expressions);
    }

    /** It sets nothing, so it never looks at the host, and work starts with no sample to wait for. */
    public boolean isDedicated() {
        return expressions.isEmpty();
    }

    public boolean sets(Setting setting) {
        return expressions.containsKey(setting.toString());
    }

    public Expression expression(Setting setting) {
        return expressions.getOrDefault(setting.toString(), setting.unset());
    }
}

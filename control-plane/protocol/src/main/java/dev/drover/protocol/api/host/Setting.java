package dev.drover.protocol.api.host;

import dev.drover.protocol.classad.Expression;
import java.util.Arrays;
import java.util.Optional;

/** What a policy can set, by HTCondor's names, and what each is when it is not set. */
public enum Setting {
    START("START", "true"),
    IS_OWNER("IS_OWNER", "START =?= false"),
    WANT_SUSPEND("WANT_SUSPEND", "true"),
    SUSPEND("SUSPEND", "false"),
    CONTINUE("CONTINUE", "!(SUSPEND ?: false)"),
    PREEMPT("PREEMPT", "false"),
    WANT_VACATE("WANT_VACATE", "true"),
    KILL("KILL", "false"),
    RETIREMENT_SECONDS("MaxJobRetirementTime", "0"),
    VACATE_SECONDS("MachineMaxVacateTime", "600");

    private final String label;

    @SuppressWarnings("ImmutableEnumChecker") // An expression is immutable, though not annotated so.
    private final Expression unset;

    Setting(String label, String unset) {
        this.label = label;
        this.unset = Expression.parse(unset);
    }

    public static Optional<Setting> named(String name) {
        return Arrays.stream(values())
                .filter(setting -> setting.label.equalsIgnoreCase(name.strip()))
                .findFirst();
    }

    public Expression unset() {
        return unset;
    }

    @Override
    public String toString() {
        return label;
    }
}

package dev.drover.server.policy;

import dev.drover.protocol.api.host.Setting;
import dev.drover.protocol.classad.Ad;
import dev.drover.protocol.classad.Explanation;
import dev.drover.protocol.classad.Expression;
import dev.drover.protocol.classad.Value;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** A policy applied to one slot at one instant. */
public final class PolicyEvaluation {
    private static final long LONGEST_SECONDS = Duration.ofDays(3650).toSeconds();

    /** The settings that are not set read only each other. */
    private static final Ad DEDICATED = with(Policy.DEDICATED, Ad.builder());

    private final Policy policy;
    private final Ad my;
    private final Ad target;
    private final Instant now;

    /** A setting's value, and in words the expression and the values that it came from. */
    public record Finding(Value value, String words) {
        /** Undefined and error do not hold, so they fire nothing. */
        public boolean holds() {
            return value.isTrue();
        }
    }

    public PolicyEvaluation(
            Policy policy,
            Attributes.OfSlot slot,
            Conditions conditions,
            Attributes.@Nullable OfWork work,
            Instant now) {
        this.policy = policy;
        this.my = policy.isDedicated() ? DEDICATED : with(policy, builder(Attributes.my(slot, conditions, now)));
        this.target = work == null || policy.isDedicated()
                ? Ad.EMPTY
                : builder(Attributes.target(work)).build();
        this.now = now;
    }

    private static Ad with(Policy policy, Ad.Builder own) {
        for (Setting setting : Setting.values()) {
            own.put(setting.toString(), policy.expression(setting));
        }
        return own.build();
    }

    private static Ad.Builder builder(Map<String, Value> values) {
        Ad.Builder ad = Ad.builder();
        values.forEach(ad::put);
        return ad;
    }

    public Policy policy() {
        return policy;
    }

    /** Nearly every sample fires nothing, so this spares it the words. */
    public boolean holds(Setting setting) {
        return policy.expression(setting).evaluate(my, target, now).isTrue();
    }

    public Finding ask(Setting setting) {
        Expression expression = policy.expression(setting);
        Explanation explanation = expression.explain(my, target, now);
        StringJoiner values = new StringJoiner(", ", ", with ", "").setEmptyValue("");
        explanation.read().forEach((name, value) -> values.add(name + " = " + value + definition(name, value)));
        String value = explanation.value().toString();
        return new Finding(
                explanation.value(),
                setting + " is " + value + (value.equals(expression.toString()) ? "" : ": " + expression + values));
    }

    /** What is not a number counts as not set, so that a slip does not take away a workload's time to save itself. */
    public long seconds(Setting setting) {
        Value value = ask(setting).value() instanceof Value.Numeric given
                ? given
                : setting.unset().evaluate(my, target, now);
        return Math.max(0, Math.min(((Value.Numeric) value).asLong(), LONGEST_SECONDS));
    }

    /** A setting that another reads is shown with its own expression, or the record would not say what fired. */
    private String definition(String attribute, Value value) {
        return Setting.named(attribute)
                .map(policy::expression)
                .filter(expression -> !expression.toString().equals(value.toString()))
                .map(expression -> " (" + expression + ")")
                .orElse("");
    }
}

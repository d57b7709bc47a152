package dev.drover.protocol.classad;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A parsed ClassAd expression. It is immutable, and it is compared, printed and stored as the text that was written. */
public final class Expression {
    private final String text;
    private final Parser.Parsed parsed;

    private Expression(String text, Parser.Parsed parsed) {
        this.text = text;
        this.parsed = parsed;
    }

    /** Refuses a text that is no expression, saying where it goes wrong and what was expected there. */
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static Expression parse(String text) {
        try {
            return new Expression(text, Parser.parse(text, Limits.NESTING));
        } catch (SyntaxError.Found e) {
            throw e.error().refusal().exception();
        }
    }

    /** Why {@link #parse} refuses a text, for a caller that wants to point at the place. */
    public static Optional<SyntaxError> syntaxError(String text) {
        try {
            Parser.parse(text, Limits.NESTING);
            return Optional.empty();
        } catch (SyntaxError.Found e) {
            return Optional.of(e.error());
        }
    }

    /** Never throws: a reference cycle, or more work than the limits allow, gives error. */
    public Value evaluate(Ad my, Ad target, Instant now) {
        return new Evaluation(my, target, now, false).run(root());
    }

    /** Evaluates, and tells which attributes the value came from. */
    public Explanation explain(Ad my, Ad target, Instant now) {
        Evaluation evaluation = new Evaluation(my, target, now, true);
        Value value = evaluation.run(root());
        return new Explanation(value, evaluation.read());
    }

    /** The names that it mentions: sorted, in lower case, without MY or TARGET. Text given to eval is not searched. */
    public Set<String> attributeNames() {
        return parsed.names();
    }

    /** False only if no evaluation can read this attribute. */
    public boolean mayRead(String name) {
        return parsed.names().contains(Ascii.lower(name))
                || parsed.calls().stream()
                        .anyMatch(call -> Ascii.lower(call.name()).equals("eval"));
    }

    /** A sentence for each call that can only give error, whatever the ads hold. */
    public List<String> faults() {
        return parsed.calls().stream()
                .flatMap(call -> call.fault().stream())
                .distinct()
                .toList();
    }

    Node root() {
        return parsed.root();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Expression that && text.equals(that.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @JsonValue
    @Override
    public String toString() {
        return text;
    }
}

package dev.drover.server.entity;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The answer to a command: events to journal, and mail to send once they are durable; or a refusal. */
public record Decision(
        List<Event> events, List<Mail> mail, @Nullable Refusal refusal) {
    public static final Decision NOTHING = new Decision(List.of(), List.of(), null);

    public static Decision record(Event... events) {
        return new Decision(List.of(events), List.of(), null);
    }

    public static Decision send(Mail... mail) {
        return new Decision(List.of(), List.of(mail), null);
    }

    public static Decision refuse(Refusal.Code code, String cause, String remedy) {
        return new Decision(List.of(), List.of(), new Refusal(code, cause, remedy));
    }

    /** For a rule that calls the API's own checks, which throw their refusals. */
    public static Decision checked(Supplier<Decision> rule) {
        try {
            return rule.get();
        } catch (RefusedException e) {
            return new Decision(List.of(), List.of(), e.refusal());
        }
    }

    public Decision andSend(Mail... more) {
        return and(send(more));
    }

    public Decision and(Decision next) {
        if (refusal != null || next.refusal != null) {
            return refusal != null ? this : next;
        }
        return new Decision(joined(events, next.events), joined(mail, next.mail), null);
    }

    private static <T> List<T> joined(List<T> first, List<T> second) {
        return first.isEmpty()
                ? second
                : second.isEmpty()
                        ? first
                        : Stream.concat(first.stream(), second.stream()).toList();
    }

    public State applyTo(State before) {
        State state = before;
        for (Event event : events) {
            state = state.evolve(event);
        }
        return state;
    }
}

package dev.drover.cli.command;

import static java.util.Objects.requireNonNull;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/** Runs a command for each of its operands, going on past a refusal. */
public final class Each {
    private Each() {}

    /**
     * Prints each result, and returns 1 if any operand was refused or its result was not {@code good}. As JSON, one
     * operand gives an object and several give an array.
     */
    public static int run(
            Invocation call,
            Function<String, Document> step,
            Predicate<Document> good,
            Function<Document, Object> forPeople) {
        List<String> operands = call.arguments().operands();
        List<Document> results = new ArrayList<>();
        int status = 0;
        for (String operand : operands) {
            Document result;
            try {
                result = step.apply(operand);
            } catch (Failure e) {
                if (e.status() != Failure.FAILED) {
                    throw e;
                }
                call.terminal().error(e.getMessage());
                status = Failure.FAILED;
                continue;
            }
            if (!call.json()) {
                String text = forPeople.apply(result).toString();
                boolean paragraph = text.indexOf('\n') < text.length() - 1;
                call.terminal().print(paragraph && !results.isEmpty() ? "\n" + text : text);
            }
            results.add(result);
            status = good.test(result) ? status : Failure.FAILED;
        }
        if (call.json() && (operands.size() > 1 || !results.isEmpty())) {
            call.terminal().println(JsonText.pretty(operands.size() > 1 ? results : results.get(0)));
        }
        return status;
    }

    public static int run(Invocation call, Function<String, Document> step, Function<Document, Object> forPeople) {
        return run(call, step, result -> true, forPeople);
    }

    /** Deletes each from the collection, and says so of the {@code noun}. */
    public static int delete(Invocation call, String collection, String noun) {
        return run(
                call,
                name -> call.client().send(Request.delete(collection, name)).with("name", name),
                gone -> noun + " " + gone.text("name") + " is deleted\n");
    }

    /** Prints the history of the one that is named. */
    public static int events(Invocation call, String collection) {
        call.print(call.client().list(Request.get(collection, call.operand(0), "events")), Views::history);
        return 0;
    }

    /** Sends every operand's request now, so that they all act at once. The result gives each answer, or throws its refusal. */
    public static Function<String, Document> orderAll(Invocation call, Function<String, Request> order) {
        Map<String, Document> answers = new HashMap<>();
        Map<String, Failure> refusals = new HashMap<>();
        for (String operand : new LinkedHashSet<>(call.arguments().operands())) {
            try {
                answers.put(operand, call.client().send(order.apply(operand)));
            } catch (Failure e) {
                if (e.status() != Failure.FAILED) {
                    throw e;
                }
                refusals.put(operand, e);
            }
        }
        return operand -> {
            Document answer = answers.get(operand);
            if (answer == null) {
                throw requireNonNull(refusals.get(operand));
            }
            return answer;
        };
    }
}

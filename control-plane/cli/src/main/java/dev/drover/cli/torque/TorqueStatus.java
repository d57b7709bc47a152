package dev.drover.cli.torque;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import java.util.List;
import java.util.function.Consumer;

/** Torque's commands exit with their server's error number, modulo 256. */
final class TorqueStatus {
    static final int UNKNOWN_JOB = 153;
    static final int NOT_ALLOWED = 159;
    static final int BAD_VALUE = 168;
    static final int WRONG_STATE = 170;
    static final int UNKNOWN_QUEUE = 172;
    static final int OVER_LIMITS = 190;
    static final int QUEUE_FULL = 200;

    private TorqueStatus() {}

    private static int of(Failure failure) {
        return switch (requireNonNullElse(failure.code(), "")) {
            case "not-found" -> UNKNOWN_JOB;
            case "forbidden", "unauthenticated" -> NOT_ALLOWED;
            case "invalid-value", "too-large" -> BAD_VALUE;
            case "wrong-state" -> WRONG_STATE;
            case "unknown-queue" -> UNKNOWN_QUEUE;
            case "over-limit" -> OVER_LIMITS;
            case "overloaded" -> QUEUE_FULL;
            default -> failure.status();
        };
    }

    /** Tells the user, and gives the status. */
    static int told(Invocation call, String command, Failure failure) {
        if (failure.status() != Failure.CLOSED_PIPE) {
            failure.messages().forEach(message -> call.terminal().note(command + ": " + message));
        }
        return of(failure);
    }

    /** Goes on past a refusal, and gives the status of the last. */
    static int ofEach(Invocation call, String command, List<String> operands, Consumer<String> step) {
        int status = 0;
        for (String operand : operands) {
            try {
                step.accept(operand);
            } catch (Failure e) {
                if (e.status() != Failure.FAILED) {
                    throw e;
                }
                status = told(call, command, of(e) == UNKNOWN_JOB ? unknownJob(operand) : e);
            }
        }
        return status;
    }

    /** In the words that tools look for. */
    static Failure unknownJob(String id) {
        return Failure.refused("not-found", "Unknown Job Id " + Checks.shortened(id));
    }
}

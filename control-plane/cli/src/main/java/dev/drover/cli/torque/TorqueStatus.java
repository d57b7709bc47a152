package dev.drover.cli.torque;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.terminal.Failure;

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

    static int of(Failure failure) {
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
}

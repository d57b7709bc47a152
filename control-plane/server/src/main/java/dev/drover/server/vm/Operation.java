package dev.drover.server.vm;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.drover.protocol.agent.Task;
import dev.drover.protocol.api.vm.OperationView;
import dev.drover.server.dispatch.Placement;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A VM's latest operation.
 *
 * @param task what its host is to do, once that is known
 * @param move for a migration, until the VM has left its source
 */
public record Operation(
        long number,
        Type type,
        @Nullable String subject,
        @Nullable Task task,
        @Nullable Move move,
        @Nullable Result result) {
    public enum Type {
        REBOOT,
        SNAPSHOT,
        REVERT,
        DELETE_SNAPSHOT,
        SAVE_DISK,
        MIGRATE;

        @JsonValue
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    /**
     * The first part of a migration.
     *
     * @param deadline for finding a target, and then for its door
     */
    public record Move(
            List<String> notOn, Instant deadline, @Nullable Placement target) {}

    public record Result(@Nullable String failure, Instant at) {}

    boolean isUnderWay() {
        return result == null;
    }

    boolean hasFailed() {
        return result != null && result.failure() != null;
    }

    @Nullable
    Placement target() {
        return move == null ? null : move.target();
    }

    /** From here on only the hosts can say where the guest is. */
    boolean isSending() {
        return move != null && task != null;
    }

    Operation towards(Placement target, Instant deadline) {
        return new Operation(
                number, type, target.host(), null, new Move(requireNonNull(move).notOn(), deadline, target), null);
    }

    Operation doing(Task next) {
        return new Operation(number, type, subject, next, move, null);
    }

    Operation reduced(@Nullable Result outcome) {
        return new Operation(number, type, subject, null, null, outcome);
    }

    String words() {
        return type
                + (subject == null
                        ? ""
                        : (type == Type.MIGRATE || type == Type.SAVE_DISK || type == Type.REVERT ? " to " : " ")
                                + subject);
    }

    OperationView view() {
        String failure = result == null ? null : result.failure();
        return new OperationView(
                number,
                type.toString(),
                subject,
                result == null ? "running" : failure == null ? "succeeded" : "failed",
                failure);
    }
}

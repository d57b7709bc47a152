package dev.drover.server.vm;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.vm.OperationView;
import dev.drover.server.dispatch.Placement;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A VM's latest operation.
 *
 * @param type its {@link VmOperation#kind}
 * @param task what its host is to do, once that is known
 * @param move for a migration, until the VM has left its source
 */
public record Operation(
        long number,
        String type,
        @Nullable String subject,
        @Nullable VmOperation task,
        @Nullable Move move,
        @Nullable Result result) {
    private static final Set<String> WITH_A_DESTINATION = Set.of(
            VmOperation.Migrate.KIND, VmOperation.SaveDisk.KIND, VmOperation.Revert.KIND, VmOperation.MoveDisks.KIND);

    /**
     * The first part of a migration.
     *
     * @param deadline for finding a target, and then for it to listen
     */
    public record Move(
            List<String> notOn,
            Instant deadline,
            @Nullable Placement target,
            @Nullable Destination disks) {}

    /**
     * Where a migration takes the VM's disks.
     *
     * @param live its guest runs meanwhile
     */
    public record Destination(String datastore, @Nullable String datastoreId, boolean live) {}

    @Nullable
    Destination destination() {
        return move == null ? null : move.disks();
    }

    boolean movesStoppedVm() {
        Destination disks = destination();
        return disks != null && !disks.live();
    }

    public record Result(@Nullable String failure, Instant at) {}

    boolean is(String kind) {
        return type.equals(kind);
    }

    boolean isMigration() {
        return is(VmOperation.Migrate.KIND);
    }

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
                number,
                type,
                target.host(),
                null,
                new Move(requireNonNull(move).notOn(), deadline, target, destination()),
                null);
    }

    Operation doing(VmOperation next) {
        return new Operation(number, type, subject, next, move, null);
    }

    Operation reduced(@Nullable Result outcome) {
        return new Operation(number, type, subject, null, null, outcome);
    }

    String words() {
        return type + (subject == null ? "" : (WITH_A_DESTINATION.contains(type) ? " to " : " ") + subject);
    }

    OperationView view() {
        String failure = result == null ? null : result.failure();
        return new OperationView(
                number, type, subject, result == null ? "running" : failure == null ? "succeeded" : "failed", failure);
    }
}

package dev.drover.cli.slurmtools;

import dev.drover.cli.client.Document;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The states of a job that Slurm's commands show or take, in the order in which squeue sorts them. */
enum SlurmState {
    BOOT_FAIL("BF"),
    CANCELLED("CA"),
    COMPLETED("CD"),
    CONFIGURING("CF"),
    COMPLETING("CG"),
    DEADLINE("DL"),
    FAILED("F"),
    NODE_FAIL("NF"),
    OUT_OF_MEMORY("OOM"),
    PENDING("PD"),
    PREEMPTED("PR"),
    RUNNING("R"),
    RESV_DEL_HOLD("RD"),
    REQUEUE_FED("RF"),
    REQUEUE_HOLD("RH"),
    REQUEUED("RQ"),
    RESIZING("RS"),
    REVOKED("RV"),
    SUSPENDED("S"),
    SPECIAL_EXIT("SE"),
    SIGNALING("SI"),
    STAGE_OUT("SO"),
    STOPPED("ST"),
    TIMEOUT("TO");

    final String code;

    SlurmState(String code) {
        this.code = code;
    }

    static SlurmState of(Document job) {
        String reason = job.text("reason");
        return switch (job.text("state")) {
            case "queued", "held" -> PENDING;
            case "starting", "running" -> RUNNING;
            case "suspended" -> SUSPENDED;
            case "stopping" -> COMPLETING;
            case "succeeded" -> COMPLETED;
            case "cancelled" -> CANCELLED;
            default ->
                reason.startsWith("out of memory")
                        ? OUT_OF_MEMORY
                        : reason.contains("over walltime")
                                ? TIMEOUT
                                : reason.startsWith("preempted")
                                        ? PREEMPTED
                                        : reason.startsWith("lost: ")
                                                        || reason.startsWith("interrupted: ")
                                                        || reason.endsWith(", is lost")
                                                ? NODE_FAIL
                                                : FAILED;
        };
    }

    /** From their names or their codes, in any case. No word means all. */
    static Set<SlurmState> named(List<String> words) {
        Set<SlurmState> states = words.isEmpty() ? EnumSet.allOf(SlurmState.class) : EnumSet.noneOf(SlurmState.class);
        for (String word : words) {
            List<SlurmState> meant = Stream.of(values())
                    .filter(state -> word.equalsIgnoreCase("all")
                            || word.equalsIgnoreCase(state.code)
                            || word.equalsIgnoreCase(state.name()))
                    .toList();
            if (meant.isEmpty()) {
                throw Failure.failed("Invalid job state specified: " + Checks.shortened(word)
                        + ". Give one such as PENDING, R or all.");
            }
            states.addAll(meant);
        }
        return states;
    }

    boolean isLive() {
        return switch (this) {
            case BOOT_FAIL, CANCELLED, COMPLETED, DEADLINE, FAILED, NODE_FAIL, OUT_OF_MEMORY, PREEMPTED, TIMEOUT ->
                false;
            default -> true;
        };
    }
}

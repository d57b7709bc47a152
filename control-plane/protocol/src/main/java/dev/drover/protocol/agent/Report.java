package dev.drover.protocol.agent;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.drover.protocol.Usage;
import dev.drover.protocol.api.job.Step;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that has happened to an attempt so far, so that a lost or overtaken report does no harm. The agent sends one on each
 * change, and repeats it until it has a {@link ToAgent.Receipt}, or for one that has ended, until it is told to forget it.
 */
public sealed interface Report extends ToServer {
    Attempt attempt();

    default boolean hasStarted() {
        return (this instanceof JobReport job && job.startedAt() != null)
                || (this instanceof VmReport vm && vm.startedAt() != null);
    }

    default boolean hasEnded() {
        return (this instanceof JobReport job && job.end() != null)
                || (this instanceof VmReport vm && vm.end() != null);
    }

    /**
     * It is {@code suspended} while its processes are frozen. That is absent if its supervisor does not say.
     *
     * @param stepContact from a host other than the job's first: the address, the port and the key by which steps reach it
     * @param walltimeSerial that of the last {@link Order.SetWalltime} that it has dealt with
     */
    record JobReport(
            Attempt attempt,
            @Nullable Instant startedAt,
            @Nullable JobEnd end,
            @Nullable Boolean suspended,
            @Nullable String stepContact,
            @Nullable List<Step> steps,
            @Nullable Long walltimeSerial)
            implements Report {
        public JobReport(
                Attempt attempt, @Nullable Instant startedAt, @Nullable JobEnd end, @Nullable Boolean suspended) {
            this(attempt, startedAt, end, suspended, null, null, null);
        }

        public JobReport(Attempt attempt, @Nullable Instant startedAt, @Nullable JobEnd end) {
            this(attempt, startedAt, end, null);
        }
    }

    /**
     * How a job ended, once nothing of it is alive.
     *
     * @param exitCode as a shell gives it; absent if the job never started or its status is lost
     * @param failure why it failed whatever its exit code, such as a missing program or a limit
     * @param stopped a stop reached it before it had ended by itself, so its work may be unfinished
     * @param hostFault what went wrong that was no fault of the job's, such as a prologue. Anyone may read it, so it names
     *     no program or path. A job that has no {@code startedAt} then never ran, and is placed again
     * @param missing what the job needed in order to start, if the host may be to blame for its absence
     */
    record JobEnd(
            Instant at,
            @Nullable Integer exitCode,
            @Nullable Integer signal,
            @Nullable String failure,
            @Nullable Usage usage,
            boolean stopped,
            @Nullable String hostFault,
            @Nullable Missing missing) {
        private static final String LOST = "lost: ";
        private static final String INTERRUPTED = "interrupted: ";

        public JobEnd(
                Instant at,
                @Nullable Integer exitCode,
                @Nullable Integer signal,
                @Nullable String failure,
                @Nullable Usage usage,
                boolean stopped,
                @Nullable String hostFault) {
            this(at, exitCode, signal, failure, usage, stopped, hostFault, null);
        }

        /** The failure of a job that its host's shutdown, or Drover's, ended. */
        public static String interruption(String why) {
            return INTERRUPTED + why;
        }

        public static JobEnd lost(Instant at, String why) {
            return new JobEnd(at, null, null, LOST + why, null, false, null);
        }

        /** Its host failed it, as by a reboot: the failure begins with {@code lost:}. */
        public boolean isLost() {
            return exitCode == null && failure != null && failure.startsWith(LOST);
        }

        /** It did not get to its own end, so its exit status says nothing of its work. */
        public boolean isInterrupted() {
            return isLost() || (failure != null && failure.startsWith(INTERRUPTED));
        }
    }

    /**
     * An account or a path that a host did not have for one user's job.
     *
     * @param why anyone may read it
     * @param certain the host knows that the fault is its own. Otherwise it may be a typo, unless the job starts elsewhere
     */
    record Missing(String why, boolean certain) {}

    /**
     * The clone times are absent when an earlier attempt made the disks. An attempt that has ended with a clone that was
     * started and is not finished has left no disks.
     *
     * @param datastoreId that of the shared datastore in which it made them
     * @param endpoint for a VM that is to migrate here
     * @param paused what libvirt last said of a guest that has started; absent until the agent has looked
     * @param diskFull it is paused because a write found its datastore full
     * @param model what it was booted with, unless the agent has been restarted since */
    record VmReport(
            Attempt attempt,
            @Nullable Instant cloneStartedAt,
            @Nullable Instant cloneFinishedAt,
            @Nullable String datastoreId,
            @JsonProperty("door") @Nullable MigrationEndpoint endpoint,
            @Nullable Instant startedAt,
            @Nullable VmEnd end,
            @Nullable Boolean paused,
            @Nullable Boolean diskFull,
            @Nullable MachineModel model)
            implements Report {
        public VmReport(
                Attempt attempt,
                @Nullable Instant cloneStartedAt,
                @Nullable Instant cloneFinishedAt,
                @Nullable String datastoreId,
                @Nullable MigrationEndpoint endpoint,
                @Nullable Instant startedAt,
                @Nullable VmEnd end) {
            this(attempt, cloneStartedAt, cloneFinishedAt, datastoreId, endpoint, startedAt, end, null, null, null);
        }
    }

    /**
     * How a VM's attempt ended, once its domain is known to be gone.
     *
     * @param departed it migrated whole, and never ran here after that
     * @param hostFault as for a job: what kept it from starting that was no fault of its spec or its disks
     */
    record VmEnd(
            Instant at,
            boolean failed,
            String reason,
            boolean departed,
            @Nullable String hostFault,
            @Nullable Usage usage) {
        public static VmEnd of(Instant at, boolean failed, String reason) {
            return new VmEnd(at, failed, reason, false, null, null);
        }

        /** Its host or Drover cut it short, and its guest did nothing to end it. */
        public boolean isInterrupted() {
            return reason.startsWith(JobEnd.INTERRUPTED);
        }
    }

    /** The answer to {@link Order.Operate}. */
    record Operated(Attempt attempt, long number, @Nullable String failure, Instant at) implements Report {}

    /** The answer to {@link Order.DeleteVm}: the domain and the disks are gone. It is sent once for each order. */
    record VmDeleted(Attempt attempt, Instant at) implements Report {}

    /** The answer to {@link Order.DropDisks}. */
    record DisksDropped(Attempt attempt, long operation) implements Report {}
}

package dev.drover.agent.work;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.SlotRequest;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.VolumeFile;
import dev.drover.protocol.api.job.SessionView;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Runs one kind of workload. No method but {@link #stopAll} blocks: work is serial for one workload and parallel across
 * them. A runner takes up what an earlier agent left when it is opened, and closing it leaves that work running.
 */
public interface Runner extends AutoCloseable {

    /** Carries out an order for this kind of workload, and answers through the sink that it was opened with. */
    void obey(Order order);

    /** The present report of each attempt that runs, or has ended and is not yet forgotten. */
    List<Report> reports();

    /** Where an attempt's output is. It throws, with words for the user, if this host has none. */
    LogFile log(Attempt attempt, boolean stderr) throws IOException;

    /** Writes to the attempt's console, in the order of the calls. It fails with words for the user. */
    default CompletableFuture<Void> type(Attempt attempt, byte[] input) {
        return CompletableFuture.failedFuture(new IOException("It has no console."));
    }

    /** Completes once the stream has begun. It fails with words for the user. */
    default CompletableFuture<Void> openStream(ToAgent.OpenStream request) {
        return CompletableFuture.failedFuture(new IOException("Only a VM has that."));
    }

    default CompletableFuture<Void> removeVolume(VolumeFile volume) {
        return CompletableFuture.failedFuture(new IOException("Only VMs have volumes."));
    }

    /** Reaches the processes in a running job's slot. A failure that is no {@link RefusedException} may pass. */
    default CompletableFuture<@Nullable SessionView> ask(Attempt attempt, SlotRequest request) {
        return CompletableFuture.failedFuture(new Refusal(
                        Refusal.Code.WRONG_STATE,
                        "The job is not running on that host.",
                        "See drover job show " + attempt.workload().id() + ".")
                .exception());
    }

    /** Removes the output of work that ended longer ago than this. A VM's goes with the VM. */
    default void retain(Duration keep) {}

    /**
     * Ends every attempt with this reason, and starts none from now on. Returns once they are gone, along with
     * whatever the runner started or made for them, disks and logs excepted.
     */
    void stopAll(String reason, Duration grace) throws InterruptedException;

    @Override
    void close();
}

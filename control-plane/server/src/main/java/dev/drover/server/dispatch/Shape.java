package dev.drover.server.dispatch;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.JobSpec;
import dev.drover.server.policy.Attributes;
import org.jspecify.annotations.Nullable;

/**
 * All that decides where a workload fits. The scheduler treats demand of one shape as one queue.
 *
 * @param owner who it is for, which a host's policy may care about; as it may about {@code rerunnable}
 * @param host the only host that will do, such as the one that holds a VM's disks
 */
public record Shape(
        Workload.Kind kind,
        Resources needs,
        String owner,
        boolean rerunnable,
        @Nullable String host, @Nullable Constraints constraints) {

    public static Shape ofJob(JobSpec spec, String owner) {
        return new Shape(Workload.Kind.JOB, spec.needs(), owner, spec.rerunnable(), null, null); }

public Constraints wants() { return requireNonNullElse(constraints, Constraints.NONE); }

    public Attributes.OfWork attributes() {
        return new Attributes.OfWork(owner, kind == Workload.Kind.VM, rerunnable, needs);
    }
}

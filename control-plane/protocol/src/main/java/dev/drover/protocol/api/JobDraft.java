package dev.drover.protocol.api;

import dev.drover.protocol.Cpus;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A {@link JobSpec} while some of its fields are being changed. */
final class JobDraft {
    @Nullable
    String name;

    @Nullable
    List<String> command;

    @Nullable
    String script;

    @Nullable
    List<String> args;

    @Nullable
    String queue;

    @Nullable
    Cpus cpus;

    @Nullable
    Long memoryBytes;

    @Nullable
    Integer gpus;

    @Nullable
    Integer nodes;

    @Nullable
    Long walltimeSeconds;

    JobSpec.@Nullable ArraySpec array;

    @Nullable
    Map<String, String> env;

    @Nullable
    String workDir;

    @Nullable
    String stdout;

    @Nullable
    String stderr;

    boolean held;
    boolean rerunnable;

    @Nullable
    List<LeaseUse> leases;

    @Nullable
    Integer priority;

    @Nullable
    Instant notBefore;

    @Nullable
    List<DependencySpec> dependencies;

    @Nullable
    Integer retries;

    @Nullable
    Long retryDelaySeconds;

    @Nullable
    String requirements;

    @Nullable
    String rank;

    @Nullable
    Boolean interactive;

    @Nullable
    String stdin;

    @Nullable
    Origin origin;

    @Nullable
    Transfer transfer;

    @Nullable
    Boolean rerunOnSilence;

    @Nullable
    String umask;

    private JobDraft(JobSpec spec) {
        name = spec.name();
        command = spec.command();
        script = spec.script();
        args = spec.args();
        queue = spec.queue();
        cpus = spec.cpus();
        memoryBytes = spec.memoryBytes();
        gpus = spec.gpus();
        nodes = spec.nodes();
        walltimeSeconds = spec.walltimeSeconds();
        array = spec.array();
        env = spec.env();
        workDir = spec.workDir();
        stdout = spec.stdout();
        stderr = spec.stderr();
        held = spec.held();
        rerunnable = spec.rerunnable();
        leases = spec.leases();
        priority = spec.priority();
        notBefore = spec.notBefore();
        dependencies = spec.dependencies();
        retries = spec.retries();
        retryDelaySeconds = spec.retryDelaySeconds();
        requirements = spec.requirements();
        rank = spec.rank();
        interactive = spec.interactive();
        stdin = spec.stdin();
        origin = spec.origin();
        transfer = spec.transfer();
        rerunOnSilence = spec.rerunOnSilence();
        umask = spec.umask();
    }

    static JobSpec change(JobSpec spec, Consumer<JobDraft> change) {
        JobDraft draft = new JobDraft(spec);
        change.accept(draft);
        return draft.spec();
    }

    private JobSpec spec() {
        return new JobSpec(
                name,
                command,
                script,
                args,
                queue,
                cpus,
                memoryBytes,
                gpus,
                nodes,
                walltimeSeconds,
                array,
                env,
                workDir,
                stdout,
                stderr,
                held,
                rerunnable,
                leases,
                priority,
                notBefore,
                dependencies,
                retries,
                retryDelaySeconds,
                requirements,
                rank,
                interactive,
                stdin,
                origin,
                transfer,
                rerunOnSilence,
                umask);
    }
}

package dev.drover.cli.slurmtools;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import java.util.Comparator;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What squeue can show of a job, and of a step. */
record QueueFields(@Nullable String memoryUnit) {
    static final Format.Fields OF_JOBS = Format.Fields.of("""
        account a ACCOUNT
        accruetime - ACCRUE_TIME
        admin_comment - ADMIN_COMMENT
        allocnodes - ALLOC_NODES
        allocsid - ALLOC_SID
        arrayjobid F ARRAY_JOB_ID
        arraytaskid K ARRAY_TASK_ID
        associd - ASSOC_ID
        batchflag - BATCH_FLAG
        batchhost B EXEC_HOST
        burstbuffer - BURST_BUFFER
        cluster - CLUSTER
        command o COMMAND
        comment k COMMENT
        contiguous O CONTIGUOUS
        cores I CORES_PER_SOCKET
        corespec X CORE_SPEC
        cpus-per-task - CPUS_PER_TASK
        deadline - DEADLINE
        dependency E DEPENDENCY
        derivedec - DERIVED_EC
        eligibletime - ELIGIBLE_TIME
        endtime e END_TIME
        excnodes x EXC_NODES
        exit_code - EXIT_CODE
        feature f FEATURES
        gres - TRES_PER_NODE
        groupid G GROUP
        groupname g GROUP
        jobarrayid i JOBID
        jobid A JOBID
        licenses W LICENSES
        maxcpus - MAX_CPUS
        maxnodes - MAX_NODES
        mincpus c MIN_CPUS
        minmemory m MIN_MEMORY
        mintime - MIN_TIME
        mintmpdisk d MIN_TMP_DISK
        name j NAME
        network - NETWORK
        nice y NICE
        nodelist N NODELIST
        numcpus C CPUS
        numnodes D NODES
        numtasks - TASKS
        oversubscribe h OVER_SUBSCRIBE
        partition P PARTITION
        pendingtime - PENDING_TIME
        priority p PRIORITY
        prioritylong Q PRIORITY
        qos q QOS
        reason r REASON
        reasonlist R NODELIST(REASON)
        reqnodes n REQ_NODES
        requeue - REQUEUE
        reservation v RESERVATION
        restartcnt - RESTART_COUNT
        schednodes Y SCHEDNODES
        sct z S:C:T
        sockets H SOCKETS_PER_NODE
        starttime S START_TIME
        state T STATE
        statecompact t ST
        stderr - STDERR
        stdin - STDIN
        stdout - STDOUT
        submittime V SUBMIT_TIME
        threads J THREADS_PER_CORE
        timeleft L TIME_LEFT
        timelimit l TIME_LIMIT
        timeused M TIME
        tres - TRES_ALLOC
        tres-alloc - TRES_ALLOC
        tres-per-job - TRES_PER_JOB
        tres-per-node b TRES_PER_NODE
        tres-per-task - TRES_PER_TASK
        userid U UID
        username u USER
        wckey w WCKEY
        workdir Z WORK_DIR
        """);

    static final Format.Fields OF_STEPS = Format.Fields.of("""
        stepid i STEPID
        stepname j NAME
        nodelist N NODELIST
        numtasks A TASKS
        partition P PARTITION
        starttime S START_TIME
        timelimit l TIME_LIMIT
        timeused M TIME
        userid U UID
        username u USER
        """);

    /** A brief list lacks these. */
    static final Set<String> PRIVATE = Set.of("command", "comment", "stdin", "stdout", "stderr", "wckey", "workdir");

    String of(SlurmJob shown, String field) {
        Document job = shown.job();
        Document spec = shown.spec();
        return switch (field) {
            case "account" -> Spelling.orNull(shown.account());
            case "licenses" -> Spelling.orNull(shown.licences());
            case "reservation" -> Spelling.orNull(spec.find("reservation"));
            case "command", "comment", "wckey" -> Spelling.orNull(shown.origin().find(field));
            case "allocnodes" -> Spelling.orNull(shown.origin().find("host"));
            case "arrayjobid" -> shown.array();
            case "arraytaskid" -> requireNonNullElse(shown.index(), "N/A");
            case "batchflag" -> shown.isAllocation() ? "0" : "1";
            case "batchhost" -> requireNonNullElse(job.find("host"), "n/a");
            case "cluster" -> "drover";
            case "cpus-per-task", "mincpus" ->
                Long.toString(shown.cpusPerTask()
                        * (field.equals("mincpus") ? Math.max(1, shown.origin().number("tasksPerNode")) : 1));
            case "dependency" -> shown.dependency();
            case "accruetime", "eligibletime" ->
                Spelling.time(shown.wasNeverEligible() ? spec.time("notBefore") : job.time("submittedAt"), "N/A");
            case "endtime" -> Spelling.time(shown.end(), job.has("startedAt") ? "NONE" : "N/A");
            case "exit_code", "derivedec" ->
                Long.toString(job.has("signal") ? job.number("signal") : job.number("exitCode") << 8);
            case "gres", "tres-per-node" -> spec.number("gpus") == 0 ? "N/A" : Spelling.gpus("gres:", spec.resources());
            case "groupid" -> UnixAccounts.of(shown.owner()).gid();
            case "groupname" -> UnixAccounts.of(shown.owner()).group();
            case "jobarrayid" -> shown.id();
            case "jobid" -> shown.number();
            case "minmemory" -> Spelling.size(shown.leastMemory(), memoryUnit);
            case "name" -> shown.name();
            case "nice" -> Long.toString(-spec.number("priority"));
            case "nodelist" -> shown.hostList();
            case "numcpus", "maxcpus" -> Long.toString(shown.cpus());
            case "numnodes", "maxnodes" -> Long.toString(shown.nodes());
            case "numtasks" -> Long.toString(shown.tasks());
            case "oversubscribe" -> spec.is("exclusive") ? "NO" : "OK";
            case "partition" -> shown.partition();
            case "pendingtime" ->
                Long.toString(SlurmJob.secondsBetween(
                        job.time("submittedAt"), job.time(job.has("startedAt") ? "startedAt" : "finishedAt")));
            case "priority" -> String.format(Locale.ROOT, "%.14f", shown.priority() / 4294967295.0);
            case "prioritylong" -> Long.toString(shown.priority());
            case "qos" -> shown.qos();
            case "reason" -> shown.reason();
            case "reasonlist" ->
                shown.state() == SlurmState.PENDING || !shown.reason().equals("None")
                        ? "(" + shown.reason() + ")"
                        : shown.hostList();
            case "requeue" -> spec.is("rerunnable") ? "1" : "0";
            case "restartcnt" ->
                Long.toString(Math.max(0, job.number("attempt") - (shown.state() == SlurmState.PENDING ? 0 : 1)));
            case "starttime" ->
                Spelling.time(job.has("startedAt") ? job.time("startedAt") : spec.time("notBefore"), "N/A");
            case "state" -> shown.state().name();
            case "statecompact" -> shown.state().code;
            case "stderr" -> shown.stderr();
            case "stdin" -> shown.stdin();
            case "stdout" -> shown.stdout();
            case "submittime" -> Spelling.time(job.time("submittedAt"), "N/A");
            case "timeleft" -> shown.limit(limit -> Spelling.shortLength(Math.max(0, limit - shown.elapsed())));
            case "timelimit" -> shown.limit(Spelling::shortLength);
            case "timeused" -> Spelling.shortLength(shown.elapsed());
            case "tres", "tres-alloc" -> shown.resources();
            case "userid" -> UnixAccounts.of(shown.owner()).uid();
            case "username" -> shown.owner();
            case "workdir" -> Spelling.orNull(spec.find("workDir"));
            case "allocsid", "associd", "contiguous", "mintmpdisk" -> "0";
            case "cores", "sockets", "threads" -> "*";
            case "sct" -> "*:*:*";
            case "excnodes", "reqnodes" -> "";
            case "corespec", "deadline", "mintime", "tres-per-job", "tres-per-task" -> "N/A";
            default -> Spelling.NULL;
        };
    }

    String of(SlurmStep step, String field) {
        return switch (field) {
            case "stepid" -> step.job().id() + "." + step.number();
            case "stepname" -> step.step().text("name");
            case "nodelist" -> step.step().text("hosts");
            case "numtasks" -> step.step().text("tasks");
            case "starttime" -> Spelling.time(step.step().time("startedAt"), "N/A");
            case "timeused" -> Spelling.shortLength(step.elapsed());
            default -> of(step.job(), field);
        };
    }

    Comparator<SlurmJob> order(String field) {
        return switch (field) {
            case "jobarrayid", "jobid", "arrayjobid" ->
                Comparator.comparingLong((SlurmJob job) -> Long.parseLong(job.array()))
                        .thenComparingLong(SlurmJob::place);
            case "priority", "prioritylong" -> Comparator.comparingLong(SlurmJob::priority);
            case "statecompact" -> Comparator.comparing(SlurmJob::state);
            case "timeused" -> Comparator.comparingLong(SlurmJob::elapsed);
            case "timelimit", "timeleft" ->
                Comparator.comparingLong(job -> job.spec().has("walltimeSeconds")
                        ? job.spec().number("walltimeSeconds") - (field.equals("timeleft") ? job.elapsed() : 0)
                        : Long.MAX_VALUE);
            case "minmemory" -> Comparator.comparingLong(SlurmJob::leastMemory);
            case "numcpus", "numnodes", "mincpus", "nice", "userid", "groupid" ->
                Comparator.comparingLong(job -> Long.parseLong(of(job, field)));
            default -> Comparator.comparing(job -> of(job, field));
        };
    }
}

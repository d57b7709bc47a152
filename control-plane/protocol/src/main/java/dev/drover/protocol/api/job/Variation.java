package dev.drover.protocol.api.job;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How one member differs from its array's spec. What is left out is the same. */
public record Variation(
        @Nullable List<String> command,
        @Nullable Map<String, String> env,
        @Nullable String workDir,
        @Nullable String stdin,
        @Nullable String stdout,
        @Nullable String stderr,
        @Nullable Transfer transfer,
        @Nullable String eventLog) {
    JobSpec applyTo(JobSpec common) {
        return JobSpecBuilder.builder(common)
                .command(command == null ? common.command() : command)
                .env(env == null ? common.env() : env)
                .workDir(workDir == null ? common.workDir() : workDir)
                .stdin(stdin == null ? common.stdin() : stdin)
                .stdout(stdout == null ? common.stdout() : stdout)
                .stderr(stderr == null ? common.stderr() : stderr)
                .transfer(transfer == null ? common.transfer() : transfer)
                .eventLog(eventLog == null ? common.eventLog() : eventLog)
                .build();
    }
}

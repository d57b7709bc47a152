package dev.drover.protocol.api;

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
        @Nullable Transfer transfer) {
    void applyTo(JobDraft draft) {
        draft.command = command == null ? draft.command : command;
        draft.env = env == null ? draft.env : env;
        draft.workDir = workDir == null ? draft.workDir : workDir;
        draft.stdin = stdin == null ? draft.stdin : stdin;
        draft.stdout = stdout == null ? draft.stdout : stdout;
        draft.stderr = stderr == null ? draft.stderr : stderr;
        draft.transfer = transfer == null ? draft.transfer : transfer;
    }
}

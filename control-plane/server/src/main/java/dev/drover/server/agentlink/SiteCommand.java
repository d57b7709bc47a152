package dev.drover.server.agentlink;

import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A shell command of the site's that acts on one host, which it is told in {@code DROVER_HOST}. */
record SiteCommand(String flag, String text) {
    private static final long DEADLINE_SECONDS = 60;

    /** Blocks, and fails unless it exits 0 in time. Its output goes to the server's log. */
    void run(String host) throws IOException, InterruptedException {
        ProcessBuilder shell =
                new ProcessBuilder("/bin/sh", "-c", text).inheritIO().redirectInput(new File("/dev/null"));
        shell.environment().keySet().removeIf(name -> name.startsWith("DROVER_"));
        shell.environment().put("DROVER_HOST", host);
        Process process = shell.start();
        if (!process.waitFor(DEADLINE_SECONDS, TimeUnit.SECONDS)) {
            List<ProcessHandle> started = process.descendants().toList();
            process.destroyForcibly();
            started.forEach(ProcessHandle::destroyForcibly);
            throw new IOException(flag + " did not finish in " + DEADLINE_SECONDS + " s");
        }
        if (process.exitValue() != 0) {
            throw new IOException(flag + " exited with status " + process.exitValue());
        }
    }
}

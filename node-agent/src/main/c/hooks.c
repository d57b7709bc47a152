/* The site's prologue and epilogue. They run outside the job's cgroups, while nothing of the job does. */
#include "hooks.h"

#include "clock.h"
#include "events.h"
#include "execute.h"
#include "processes.h"
#include "record.h"
#include "start.h"

#include <poll.h>
#include <sys/wait.h>

enum { OUTPUT_KEPT = 4096 };

/* The end of what a hook wrote, which is where the reason for a failure is. */
struct output {
    int fd;
    size_t used;
    char bytes[2 * OUTPUT_KEPT];
};

static bool read_output(struct output *output) {
    ssize_t got = read(output->fd, output->bytes + output->used, OUTPUT_KEPT);
    if (got <= 0) {
        close(output->fd);
        output->fd = -1;
        return false;
    }
    for (; got > 0; got--, output->used++) {
        if (!output->bytes[output->used]) output->bytes[output->used] = ' '; /* It would end the field. */
    }
    if (output->used > OUTPUT_KEPT) {
        memmove(output->bytes, output->bytes + output->used - OUTPUT_KEPT, OUTPUT_KEPT);
        output->used = OUTPUT_KEPT;
    }
    return true;
}

static bool killed_for_memory(void) {
    EACH_FIELD(counters, "counted") {
        const char *kills = strstr(counters, "\noom_kill ");
        if (kills && atoi(strchr(kills, ' ')) > 0) return true;
    }
    return false;
}

static const char *how_it_ended(void) {
    if (field("fenced")) return "lost";
    if (field("lost") && !field("exit") && !field("signal")) return "lost";
    if (killed_for_memory()) return "out-of-memory";
    if (!field("started")) return "not-started";
    EACH_FIELD(failure, "failure") if (!strcmp(failure, OVER_WALLTIME)) return "over-walltime";
    return field("stopped") ? "stopped" : "exited";
}

static _Noreturn void become_hook(const char *hook, int output) {
    setsid();
    reset_signals();
    umask(022);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    clearenv();
    EACH_FIELD(variable, "hookEnv") putenv((char *)variable);
    setenv("DROVER_HOOK", hook, true);
    if (field("epilogueBegun")) {
        setenv("DROVER_JOB_END", how_it_ended(), true);
        if (field("exit")) setenv("DROVER_JOB_EXIT_CODE", field("exit"), true);
        if (field("signal")) setenv("DROVER_JOB_EXIT_CODE", text("%d", 128 + atoi(field("signal"))), true);
    }
    char *arguments[] = {(char *)field(hook), NULL};
    if (chdir("/") == 0) execvp(arguments[0], arguments);
    dprintf(STDERR_FILENO, "cannot execute %s: %m\n", arguments[0]);
    _exit(NOT_EXECUTABLE);
}

static void kill_hook(const char *hook, bool overdue) {
    struct pids all = descendants();
    for (size_t i = 0; i < all.count; i++) kill(all.at[i], SIGKILL);
    if (overdue && all.count > 0) {
        note("%sStuck=%d", hook, all.at[0]);
        tell_agent();
    }
    free(all.at);
}

/* Returns once nothing of the hook is left. Orders wait in their FIFO: no user may cut a site's program short. */
static char *await_hook(const char *hook, pid_t first, struct output *output) {
    long long allowed = atoll(field("hookMillis")), kill_at = now() + allowed;
    char *fault = text("the %s ran over its %g s", hook, allowed / 1000.0);
    for (int pause_millis = 4;;) {
        int status;
        pid_t pid;
        while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
            if (pid != first) continue;
            fault = status == 0         ? NULL
                  : WIFSIGNALED(status) ? text("the %s was killed by signal %d", hook, WTERMSIG(status))
                                        : text("the %s exited with %d", hook, WEXITSTATUS(status));
            first = kill_at = 0;
        }
        if (pid < 0) return fault;
        if (now() >= kill_at) {
            first = 0;
            kill_hook(hook, pause_millis < LONGEST_PAUSE_MILLIS && (pause_millis *= 2) == LONGEST_PAUSE_MILLIS);
            kill_at = now() + pause_millis;
        }
        if (await_event(output->fd, -1, kill_at)) read_output(output);
    }
}

/* Returns how it failed in words that anyone may read, or NULL. */
static char *run_hook(const char *hook) {
    int ends[2];
    pid_t pid = pipe2(ends, O_CLOEXEC) ? -1 : fork();
    if (pid < 0) return text("cannot start the %s: %m", hook);
    if (pid == 0) become_hook(hook, ends[1]);
    close(ends[1]);
    note("process=%d %llu", pid, start_time(pid));
    tell_agent();

    struct output output = {.fd = ends[0]};
    char *fault = await_hook(hook, pid, &output);
    /* A daemon may have been handed the pipe, so this takes what is there and waits for no more. */
    fcntl(output.fd, F_SETFL, O_NONBLOCK);
    for (int reads = 0; reads < 256 && read_output(&output); reads++) {}
    close(output.fd);
    if (output.used > 0) note("%sOutput=%.*s", hook, (int)output.used, output.bytes);
    return fault;
}

/* Says whether the job may start. */
bool run_prologue(void) {
    bool ready = make_tmp_dir_early();
    if (ready) {
        char *fault = run_hook("prologue");
        ready = host_managed(fault, fault);
    }
    note("prologueMicros=%lld", cpu_micros(RUSAGE_CHILDREN));
    /* While this is not on disk the job has surely not run, and may be placed again. */
    note("prologueEnded=yes");
    ready = ready && host_managed(CANNOT_RECORD, record_sync() ? NULL : text("cannot record the job on its host: %m"));
    tell_agent();
    return ready;
}

/* Does nothing if an earlier supervisor began it. */
void run_epilogue(long long job_ended_at) {
    if (!field("epilogue") || field("epilogueBegun")) return;
    note("epilogueBegun=%lld", job_ended_at);
    bool recorded = record_update();
    char *fault = recorded ? run_hook("epilogue") : text("cannot record the epilogue's start: %m");
    if (fault) note("epilogueFault=%s", fault);
    note("epilogueEnded=yes");
    record_flush();
}

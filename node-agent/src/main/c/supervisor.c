/* One job's supervisor. It needs nothing from the agent, so deadlines hold and the exit status is kept without it. */
#include "supervisor.h"

#include "cgroups.h"
#include "clean.h"
#include "clock.h"
#include "container.h"
#include "eventlog.h"
#include "events.h"
#include "execute.h"
#include "hooks.h"
#include "log.h"
#include "outputs.h"
#include "owner.h"
#include "processes.h"
#include "record.h"
#include "sessions.h"
#include "start.h"
#include "steps.h"
#include "undelivered.h"
#include "walltime.h"

#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>

enum { WALLTIME_GRACE_MILLIS = 10000, SHORT_JOB_MILLIS = 60000, SHUTDOWN_LAG_MILLIS = 500 };
enum { SHUTDOWN_GRACE_MILLIS = 90000 }; /* as long as systemd gives */

static pid_t main_pid; /* 0 unless the job's first process is our child */
static int failure_fd = -1;
static long long started_at, kill_at = NEVER, freeze_at = NEVER;
static long long job_micros, job_rss_kib; /* of its reaped processes, and not of a hook's */
static bool launched, stopping, frozen, not_executed, orphaned, same_boot, guarded, fenced;

/* The cgroup's list is the cheap one, but it lacks a child that has yet to enter, or has been moved out. */
static struct pids processes(bool thorough) {
    if (orphaned) return orphans(same_boot);
    struct pids found = cgroup_members();
    if (found.count == 0) return descendants();
    if (thorough) {
        struct pids more = descendants();
        for (size_t i = 0; i < more.count; i++) add_pid(&found, more.at[i]);
        free(more.at);
    }
    return found;
}

/* With no freezer, signals go out until none is needed, ever more slowly: a process may fork before it stops. */
static void freeze(void) {
    static long long pause_millis;
    if (!frozen) {
        frozen = true;
        pause_millis = 2;
        pause_walltime(true);
    }
    freeze_at = NEVER;
    if (freeze_cgroup(true)) return;
    pause_millis = least(2 * pause_millis, LONGEST_PAUSE_MILLIS);
    struct pids all = processes(false);
    for (size_t i = 0; i < all.count; i++) {
        if (may_run(all.at[i])) freeze_at = now() + pause_millis;
        kill(all.at[i], SIGSTOP);
    }
    free(all.at);
}

/* Children go on first, so that no parent sees them stopped. */
static void thaw(void) {
    if (!freeze_cgroup(false) && frozen) {
        struct pids all = processes(false);
        for (size_t i = all.count; i-- > 0;) kill(all.at[i], SIGCONT);
        free(all.at);
    }
    pause_walltime(false);
    frozen = false;
    freeze_at = NEVER;
}

/* The first note goes with the news of the start. */
static void note_frozen(void) {
    static int noted = -1;
    int before = noted;
    noted = frozen && freeze_at == NEVER;
    if (noted == before) return;
    note("frozen=%d", noted);
    if (before >= 0) tell_agent();
}

static void suspend(long long serial, bool suspended) {
    static long long obeyed = LLONG_MIN;
    if (serial < obeyed || stopping) return;
    obeyed = serial;
    if (!main_pid) {
        freeze_at = suspended ? 0 : NEVER; /* as soon as it starts */
    } else if (suspended) {
        freeze();
    } else {
        thaw();
    }
}

/* What relays a session or serves steps. */
static bool is_drovers(pid_t pid) {
    return is_relay(pid) || pid == step_server();
}

static void stop(long long grace_millis, const char *reason) {
    kill_at = least(kill_at, now() + grace_millis);
    if (stopping) return;
    stopping = true;
    if (*reason) note("failure=%s", reason);
    record_flush();
    if (frozen) thaw();
    struct pids all = processes(false);
    for (size_t i = 0; i < all.count; i++) {
        int number = field("stopSignal") && !is_drovers(all.at[i]) ? atoi(field("stopSignal")) : SIGTERM;
        if (!serves_container(all.at[i])) kill(all.at[i], number);
        kill(all.at[i], SIGCONT);
    }
    free(all.at);
}

/* Kills again and again, ever more slowly: a process may fork meanwhile, or be stuck in the kernel. */
static void kill_all(void) {
    static int pause_millis = 4;
    kill_cgroup();
    if (main_pid) kill(-main_pid, SIGKILL);
    struct pids all = processes(pause_millis > 64);
    for (size_t i = 0; i < all.count; i++) kill(all.at[i], SIGKILL);
    /* What the v1 freezer holds cannot die. */
    if (frozen || orphaned) freeze_cgroup(false);
    if (pause_millis < LONGEST_PAUSE_MILLIS && (pause_millis *= 2) == LONGEST_PAUSE_MILLIS && all.count > 0) {
        note("stuck=%d", all.at[0]);
        tell_agent();
    }
    free(all.at);
    kill_at = now() + pause_millis;
}

/* To "all", the "script" alone or the "steps". What only holds the slot is Drover's too, and is spared. */
static void signal_job(int number, bool keeper, const char *whom) {
    pid_t spared = keeper || field("interactive") ? main_pid : 0;
    struct pids chosen = {0};
    if (!strcmp(whom, "all")) chosen = processes(false);
    if (!strcmp(whom, "script")) add_pid(&chosen, main_pid);
    if (!strcmp(whom, "steps") && step_server()) chosen = descendants_of(step_server());
    for (size_t i = 0; i < chosen.count; i++) {
        pid_t pid = chosen.at[i];
        if (pid != spared && !is_drovers(pid) && (!strcmp(whom, "script") || !serves_container(pid))) kill(pid, number);
    }
    free(chosen.at);
}

/* The fence says so before it signals the job, and does the rest itself. */
static void notice_fence(void) {
    if (fenced || !field("lease") || !is_pending(FENCED_SIGNAL)) return;
    fenced = stopping = true;
    freeze_at = NEVER;
    note("fenced=yes");
    record_flush();
}

/* Only a shutdown sends us TERM. It sends the job its own, and a second one could break into a checkpoint. */
static void notice_shutdown(void) {
    if (stopping || !got_term()) return;
    stopping = true;
    note("failure=" INTERRUPTED "its host was shut down");
    note("stopped=yes");
    if (frozen) thaw();
    record_sync();
    end_walltime();
    freeze_at = NEVER;
    kill_at = now() + SHUTDOWN_GRACE_MILLIS;
}

/*
 * Each order is one line, written whole: "stop GRACE_MILLIS REASON", "suspend SERIAL 1|0", "signal NUMBER 1|0 WHOM",
 * "walltime SERIAL SECONDS", "session NAME", "guarded PID" or "fenced GRACE_MILLIS". The last is the agent's own word, for
 * a job that no fence has reached. An order that only a newer agent knows is passed over.
 */
static void read_orders(void) {
    static char orders[65536 + 1];
    notice_fence();
    notice_shutdown();
    ssize_t got = read(CONTROL_FD, orders, sizeof orders - 1);
    if (got <= 0) return;
    orders[got] = 0;
    for (char *rest = orders, *line; (line = strsep(&rest, "\n"));) {
        long long grace_millis, serial, seconds;
        int reason_at, suspended, pid, number, keeper;
        if (sscanf(line, "stop %lld %n", &grace_millis, &reason_at) == 1) {
            if (!stopping) note("stopped=yes");
            stop(grace_millis, line + reason_at);
        } else if (sscanf(line, "suspend %lld %d", &serial, &suspended) == 2) {
            suspend(serial, suspended);
        } else if (sscanf(line, "walltime %lld %lld", &serial, &seconds) == 2) {
            set_walltime(serial, seconds);
        } else if (sscanf(line, "signal %d %d", &number, &keeper) == 2) {
            if (main_pid) signal_job(number, keeper, strrchr(line, ' ') + 1);
        } else if (!strncmp(line, "session ", strlen("session "))) {
            start_session(line + strlen("session "), main_pid && !stopping && !frozen);
        } else if (sscanf(line, "guarded %d", &pid) == 1 && pid == getpid()) {
            guarded = true;
        } else if (sscanf(line, "fenced %lld", &grace_millis) == 1) {
            raise(FENCED_SIGNAL);
            notice_fence();
            kill_at = least(kill_at, now() + grace_millis);
        }
    }
}

/* systemd-tmpfiles passes over a locked directory, however old the files in it. The lock ends with the supervisor. */
static void keep_tmp_dir_from_cleaners(void) {
    flock(open(field("tmpDir"), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), LOCK_SH | LOCK_NB);
}

static void read_start(void) {
    static char said[PIPE_BUF + 2];
    static size_t length;
    ssize_t got = read(failure_fd, said + length, PIPE_BUF - length);
    if (got > 0) {
        length += got;
        return;
    }
    close(failure_fd);
    failure_fd = -1;
    bool ready = *said == *READY;
    not_executed = length > ready;
    if (not_executed) {
        host_managed(said + ready, said + strlen(said) + 1);
    } else if (ready) {
        keep_tmp_dir_from_cleaners();
        note("started=%lld", started_at);
        tell_agent();
    }
}

/*
 * A shutdown signals one process after another, so the job may answer its TERM before ours has come. This waits for
 * ours, unless the job is short and shows no sign of a TERM: those must stay cheap. systemd stops the agent first.
 */
static void await_shutdown(const siginfo_t *end) {
    if (stopping) return;
    bool possible = end->si_status == SIGTERM || end->si_status == 128 + SIGTERM || survives(main_pid, SIGTERM)
        || millis(CLOCK_REALTIME) - started_at >= SHORT_JOB_MILLIS || !agent_is_running();
    long long until = now() + (possible ? SHUTDOWN_LAG_MILLIS : 0);
    while (!got_term() && now() < until) await_event(-1, -1, until);
    notice_shutdown();
}

static void note_exit(int status) {
    while (failure_fd >= 0) read_start();
    if (WIFSIGNALED(status)) {
        note("signal=%d", WTERMSIG(status));
    } else if (!not_executed || WEXITSTATUS(status) != NOT_SET_UP) {
        note("exit=%d", WEXITSTATUS(status));
    }
    record_flush();
    /* During a stop the others keep their grace: a wrapper shell dies at once, while its program saves its work. */
    if (!stopping) {
        kill(-main_pid, SIGKILL);
        kill_at = 0;
    }
    stopping = true;
    main_pid = 0;
    end_walltime();
    freeze_at = NEVER;
}

/* Reaps the dead, and says whether anything of the job is left. */
static bool alive(void) {
    siginfo_t end;
    while (end.si_pid = 0, waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) == 0) {
        pid_t pid = end.si_pid;
        if (pid == 0) return true;
        if (pid == main_pid) {
            notice_fence();
            await_shutdown(&end);
        }
        int status;
        struct rusage used;
        wait4(pid, &status, 0, &used);
        job_micros += micros(&used);
        if (used.ru_maxrss > job_rss_kib) job_rss_kib = used.ru_maxrss;
        if (pid == main_pid) note_exit(status);
        forget_session(pid);
        forget_step_server(pid);
    }
    struct pids left = orphaned ? orphans(same_boot) : cgroup_members();
    free(left.at);
    return left.count > 0;
}

static void watch(void) {
    /* Orders are read just after reaping, so that a job which has ended by itself is not taken for stopped. */
    while (alive()) {
        read_orders();
        if (now() >= freeze_at) freeze();
        note_frozen();
        if (now() >= walltime_at()) {
            end_walltime();
            note("failure=" OVER_WALLTIME); /* also during another stop, which must not hide it */
            stop(WALLTIME_GRACE_MILLIS, "");
        }
        if (now() >= kill_at) kill_all();
        if (!stopping && now() >= warning_at()) {
            note_warned();
            signal_job(atoi(field("warnSignal")), field("keeper"), field("warnWhom"));
        }
        long long limit_at = stopping ? walltime_at() : least(walltime_at(), warning_at());
        long long deadline = least(least(limit_at, kill_at), least(freeze_at, report_steps()));
        bool starting = failure_fd >= 0;
        if (!await_event(starting ? failure_fd : steps_source(!stopping && !frozen), CONTROL_FD, deadline)) continue;
        if (starting) {
            read_start();
        } else {
            attend_steps();
        }
    }
}

/* Once this is on disk nobody starts the job again, whatever becomes of us or of the host. */
static char *commit_to_launch(const char *boot) {
    note("launched=%s", boot);
    int records = open("records", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    char *failure = record_sync() && fsync(records) == 0 ? NULL : text("cannot record the job on its host: %m");
    close(records);
    return failure;
}

static bool still_wanted(void) {
    read_orders();
    return !stopping;
}

/* A job with leases starts nothing until the fence knows this supervisor. */
static bool await_guard(void) {
    sigset_t told;
    sigemptyset(&told);
    sigaddset(&told, FENCED_SIGNAL);
    int fence_signal = signalfd(-1, &told, SFD_CLOEXEC); /* never read, so the signal stays pending */
    if (!host_managed(CANNOT_RECORD, record_flush() ? NULL : text("cannot record the job on its host: %m"))) return false;
    tell_agent();
    while (still_wanted() && !guarded) await_event(CONTROL_FD, fence_signal, NEVER);
    close(fence_signal);
    return !stopping;
}

static char *check_owner(void) {
    char *failure = find_owner();
    const char *why = !failure && field("ordinaryOnly") ? why_not_ordinary(field("owner")) : NULL;
    return why ? text("cannot run as %s: %s, and no admin has added it", field("owner"), why) : failure;
}

static void launch(const char *boot) {
    char *no_owner = check_owner();
    if (!host_managed(fault_of_owner(), no_owner) || !still_wanted()) return;
    if (field("lease") && !await_guard()) return;
    if (!(launched = host_managed(CANNOT_RECORD, commit_to_launch(boot)))) return;
    if (field("prologue") && !run_prologue()) {
        notice_fence();
        notice_shutdown();
        return;
    }
    if (!host_managed("cannot make a job's cgroups", make_cgroups()) || !still_wanted()) return;
    if (field("log") && !host_managed(CANNOT_RECORD, open_log())) return;
    if (!host_managed("cannot listen for a job's steps", listen_for_steps())) return;
    make_shared_memory_private();

    char *failure = NULL;
    started_at = millis(CLOCK_REALTIME);
    main_pid = start_job(&failure_fd, &failure);
    close_log_input();
    if (!host_managed(failure, failure)) return;
    note("process=%d %llu", main_pid, start_time(main_pid));
    record_flush();
    start_walltime();
}

static void take_over(const char *boot) {
    launched = orphaned = stopping = true;
    same_boot = !strcmp(field("launched"), boot);
    kill_at = 0;
    const char *hook = interrupted_hook();
    if (hook) {
        char *fault = text("the %s was cut short: %s", hook, same_boot ? "its supervisor was killed" : "the host rebooted");
        if (field("epilogueBegun")) {
            note("epilogueFault=%s", fault);
        } else if (!field("hostFault")) {
            host_managed(fault, fault);
        }
    } else if (!field("epilogueBegun") && !field("hostFault") && !field("lacks") && !field("mayLack")) {
        note("lost=%s", same_boot ? "supervisor" : "reboot");
    }
}

/* Goes by the record, so that it also finishes for a supervisor that was killed. Returns whether the TMPDIR must stay. */
static bool return_outputs(void) {
    if (!record_update()) return true;
    bool own_end = field("started") && (field("exit") || field("signal")) && !field("stopped") && !field("fenced");
    if (own_end && !field("packed")) {
        pack_outputs(orphaned && !same_boot);
        if (!record_update()) return true;
    }
    remove_own_files();
    return field("keptIn") && !move_undelivered();
}

static void finish(void) {
    long long ended_at = field("epilogueBegun") ? atoll(field("epilogueBegun")) : millis(CLOCK_REALTIME);
    if (!orphaned) note("counted=rusage\ncpu_usec %lld\nmax_rss_kib %lld", job_micros, job_rss_kib);
    note_counters();
    record_flush();
    bool keep_tmp_dir = launched && field("outputArchive") && return_outputs();
    if (launched && field("eventLog") && record_update()) log_end(job_micros);
    if (launched) run_epilogue(ended_at);
    clean_up(keep_tmp_dir);
    note("supervisorMicros=%lld", cpu_micros(RUSAGE_SELF) + cpu_micros(RUSAGE_CHILDREN) - job_micros);
    note("ended=%lld", ended_at);
    /* A job that never ran need not wait for room on this disk: the agent gives it back. */
    if (launched) {
        record_sync_patiently();
    } else {
        record_sync();
    }
}

void supervise(const char *name) {
    bool listening = open_events(name);
    char *boot = read_file("/proc/sys/kernel/random/boot_id", NULL);
    if (!listening || !boot || setsid() < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1)) _exit(1);
    if (!record_load(text("records/%s", name)) || field("ended")) _exit(1);
    prctl(PR_SET_NAME, text("job %s", name));

    boot = strsep(&boot, "\n");
    note("supervisor=%d %llu", getpid(), start_time(getpid()));
    if (field("launched")) {
        take_over(boot);
    } else {
        launch(boot);
    }
    watch();
    /* Bounded, since a process outside the job may have been handed the pipe. */
    for (int reads = 0; reads < 64 && copy_log(); reads++) {}
    close_steps();
    signal(FENCED_SIGNAL, SIG_IGN);
    finish();
    _exit(0);
}

/*
 * Ends one holder for the fence. It is a process of its own, because a look at a process that is stuck on its storage
 * can hang too. It exits with 0 once nothing of the holder is left.
 *
 * A holder is given by the fields of a job's record: any number of "process", its cgroups and its "tmpDir". A job also
 * has a "keeper", its supervisor. That is spared, and told instead, so that it starts nothing and notes why the job ended.
 */
#include "evictor.h"

#include "cgroups.h"
#include "clock.h"
#include "events.h"
#include "processes.h"
#include "record.h"

#include <dirent.h>
#include <time.h>

enum { LOOK_MILLIS = 50, KEEPER_PATIENCE_MILLIS = 1000 };

static const char *given;

static void signal_listed(struct pids pids, int number, struct pids *done) {
    for (size_t i = 0; i < pids.count; i++) {
        size_t seen = 0;
        while (seen < done->count && done->at[seen] != pids.at[i]) seen++;
        if (seen < done->count) continue;
        add_pid(done, pids.at[i]);
        kill(pids.at[i], number);
        if (number == SIGTERM) kill(pids.at[i], SIGCONT);
    }
    free(pids.at);
}

/* With no supervisor a process is known only by its parent, which may be about to die. So each is named from now on. */
static struct pids remember_orphans(void) {
    struct pids found = orphans(true);
    char *all = text("%s", given);
    for (size_t i = 0; i < found.count; i++) {
        char *more = text("%s\tprocess=%d %llu", all, found.at[i], start_time(found.at[i]));
        free(all);
        all = more;
    }
    record_take(all);
    free(all);
    return found;
}

/* Signals each process once, beginning with those that are safest to look for. Returns whether there were any. */
static bool signal_all(pid_t keeper, int number) {
    struct pids done = {0}, named = {0};
    if (number == SIGKILL) kill_cgroup();
    if (!keeper && field("tmpDir")) signal_listed(remember_orphans(), number, &done);
    EACH_FIELD(process, "process") if (living(process)) add_pid(&named, atoi(process));
    signal_listed(named, number, &done);
    signal_listed(cgroup_members(), number, &done);
    /* What the v1 freezer holds cannot die. */
    if (number) freeze_cgroup(false);
    if (keeper) signal_listed(descendants_of(keeper), number, &done);
    /* This keeper may have taken over from one that was killed. */
    if (keeper) signal_listed(orphans(true), number, &done);
    free(done.at);
    return done.count > 0;
}

/* Returns whether anything is left. */
static bool look(int number, bool keeper_is_late) {
    const char *named = field("keeper");
    pid_t keeper = named && living(named) ? atoi(named) : 0;
    if (keeper && ignores(keeper, FENCED_SIGNAL)) return false;
    if (keeper) kill(keeper, FENCED_SIGNAL);
    if (signal_all(keeper, number)) return true;
    /* It could be stuck just short of starting the job. */
    if (keeper && keeper_is_late) kill(keeper, SIGKILL);
    return keeper;
}

/* A copy of the socket or the watchdog would outlive a killed fence. */
static void close_inherited(void) {
    DIR *open_files = opendir("/proc/self/fd");
    for (struct dirent *entry; open_files && (entry = readdir(open_files));) {
        int fd = atoi(entry->d_name);
        if (fd > STDERR_FILENO && fd != dirfd(open_files)) close(fd);
    }
    if (open_files) closedir(open_files);
}

/* Returns the evictor's pid, or -1. */
pid_t evict(const char *fields, long long kill_at) {
    pid_t pid = fork();
    if (pid > 0) return pid;
    record_take(given = fields);
    long long began = boot_millis();
    if (pid < 0) {
        /* The holder may be why the host is out of processes. */
        if (began >= kill_at) look(SIGKILL, true);
        return -1;
    }
    close_inherited();
    if (kill_at < began) kill_at = began;
    for (int number = kill_at > began ? SIGTERM : SIGKILL;
         look(number, boot_millis() >= kill_at + KEEPER_PATIENCE_MILLIS);
         number = boot_millis() >= kill_at ? SIGKILL : 0) {
        long long left = kill_at - boot_millis();
        struct timespec pause = {0, (left > 0 ? least(left, LOOK_MILLIS) : LOOK_MILLIS) * 1000000};
        clock_nanosleep(CLOCK_BOOTTIME, 0, &pause, NULL);
    }
    _exit(0);
}

/* Ways to list a job's processes. The caller frees the list. */
#include "processes.h"

#include "record.h"

#include <dirent.h>

struct process {
    pid_t pid, parent;
    char state;
    int threads;
    unsigned long long started, blocked_signals, ignored_signals, caught_signals;
    bool ours;
};

static char *read_proc(pid_t pid, const char *file, size_t *length) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return read_file(path, length);
}

static bool read_process(pid_t pid, struct process *process) {
    *process = (struct process){.pid = pid};
    char *stat = read_proc(pid, "stat", NULL);
    char *rest = stat ? strrchr(stat, ')') : NULL; /* The name before it may hold anything. */
    bool found = rest
        && sscanf(rest, ") %c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %d %*s %llu"
                        " %*s %*s %*s %*s %*s %*s %*s %*s %*s %llu %llu %llu",
                  &process->state, &process->parent, &process->threads, &process->started,
                  &process->blocked_signals, &process->ignored_signals, &process->caught_signals) == 7;
    free(stat);
    return found;
}

/* With the pid, this names one process for as long as the host stays up. */
unsigned long long start_time(pid_t pid) {
    struct process process;
    return read_process(pid, &process) ? process.started : 0;
}

/* False for a process that is stopped or dead. */
bool may_run(pid_t pid) {
    struct process process;
    return read_process(pid, &process) && !strchr("TtZX", process.state);
}

/* A process shows as a zombie once its first thread has gone, though another may still be writing. */
static bool is_named_and_alive(const struct process *process, const char *pid_and_start) {
    pid_t pid;
    unsigned long long started;
    return sscanf(pid_and_start, "%d %llu", &pid, &started) == 2 && pid == process->pid && started == process->started
        && (process->state != 'Z' || process->threads > 1);
}

bool living(const char *pid_and_start) {
    struct process process;
    return read_process(atoi(pid_and_start), &process) && is_named_and_alive(&process, pid_and_start);
}

bool ignores(pid_t pid, int signal) {
    struct process process;
    return read_process(pid, &process) && (process.ignored_signals >> (signal - 1) & 1);
}

/* Whether it blocks, ignores or catches the signal. A zombie still tells. */
bool survives(pid_t pid, int signal) {
    struct process process;
    return read_process(pid, &process)
        && ((process.blocked_signals | process.ignored_signals | process.caught_signals) >> (signal - 1) & 1);
}

void add_pid(struct pids *pids, pid_t pid) {
    if (pids->count % 256 == 0) pids->at = resize(pids->at, (pids->count + 256) * sizeof *pids->at);
    pids->at[pids->count++] = pid;
}

static void add_listed(struct pids *pids, const char *directory, const char *file) {
    char *path = text("%s/%s", directory, file), *list = read_file(path, NULL);
    for (char *rest = list, *word; (word = strsep(&rest, " \n"));) {
        if (atoi(word) > 0) add_pid(pids, atoi(word));
    }
    free(list);
    free(path);
}

struct pids cgroup_members(void) {
    struct pids members = {0};
    const char *cgroup = field("cgroup2") ? field("cgroup2") : field("cgroup1");
    if (cgroup) add_listed(&members, cgroup, "cgroup.procs");
    return members;
}

static int by_pid(const void *left, const void *right) {
    return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

/* Every process that the test picks, and all that descend from those. */
static struct pids families(bool (*picks)(const struct process *)) {
    struct process *all = NULL;
    size_t count = 0;
    DIR *proc = opendir("/proc");
    for (struct dirent *entry; proc && (entry = readdir(proc));) {
        struct process process;
        if (atoi(entry->d_name) <= 0 || !read_process(atoi(entry->d_name), &process)) continue;
        process.ours = picks(&process);
        if (count % 256 == 0) all = resize(all, (count + 256) * sizeof *all);
        all[count++] = process;
    }
    if (proc) closedir(proc);
    if (all) qsort(all, count, sizeof *all, by_pid);

    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < count; i++) {
            struct process key = {.pid = all[i].parent}, *parent = bsearch(&key, all, count, sizeof *all, by_pid);
            /* A parent younger than its child is another process with a reused pid. */
            if (!all[i].ours && parent && parent->ours && parent->started <= all[i].started) all[i].ours = grew = true;
        }
    }
    struct pids found = {0};
    for (size_t i = 0; i < count; i++) {
        if (all[i].ours) add_pid(&found, all[i].pid);
    }
    free(all);
    return found;
}

static pid_t parent_sought;

static bool is_child(const struct process *process) {
    return process->parent == parent_sought;
}

/* The kernel lists each thread's children apart. */
static void add_children(struct pids *pids, pid_t parent) {
    char *path = text("/proc/%d/task", parent);
    DIR *threads = opendir(path);
    for (struct dirent *entry; threads && (entry = readdir(threads));) {
        char *file = text("%s/children", entry->d_name);
        if (atoi(entry->d_name) > 0) add_listed(pids, path, file);
        free(file);
    }
    if (threads) closedir(threads);
    free(path);
}

/*
 * The supervisor is a subreaper, so no fork or setsid takes a process out of this list. One whose parent exits
 * meanwhile may be missed, and is found the next time.
 */
struct pids descendants_of(pid_t ancestor) {
    parent_sought = ancestor;
    if (access("/proc/thread-self/children", R_OK)) return families(is_child);
    struct pids found = {0};
    add_children(&found, ancestor);
    for (size_t i = 0; i < found.count; i++) add_children(&found, found.at[i]);
    return found;
}

struct pids descendants(void) {
    return descendants_of(getpid());
}

static bool is_orphan(const struct process *process) {
    EACH_FIELD(first, "process") if (is_named_and_alive(process, first)) return true;
    /* This also matches a hook's DROVER_JOB_TMPDIR. */
    size_t length = 0;
    char *environment = read_proc(process->pid, "environ", &length), *mark = text("TMPDIR=%s", field("tmpDir"));
    bool marked = environment && memmem(environment, length, mark, strlen(mark) + 1);
    free(mark);
    free(environment);
    return marked;
}

/* What a dead supervisor left. With no cgroup, the best clues are the first process and the job's own TMPDIR. */
struct pids orphans(bool same_boot) {
    bool in_cgroup = (field("cgroup2") || field("cgroup1")) && !interrupted_hook();
    return same_boot && !in_cgroup ? families(is_orphan) : cgroup_members();
}

#include "cgroups.h"

#include "devices.h"
#include "record.h"

#include <libgen.h>
#include <sched.h>
#include <stdint.h>
#include <sys/syscall.h>

bool put(const char *path, const char *value) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0) return false;
    bool done = write_all(fd, value, strlen(value));
    close(fd);
    return done;
}

static char *make(const char *cgroup) {
    if (mkdir(cgroup, 0755) == 0) return NULL;
    if (errno == ENOENT) { /* Tools that tidy up empty cgroups take the agent's too. */
        mkdir(dirname(text("%s", cgroup)), 0755);
        if (mkdir(cgroup, 0755) == 0) return NULL;
    }
    return text("cannot make the cgroup %s: %m", cgroup);
}

char *make_cgroups(void) {
    char *failure;
    EACH_FIELD(cgroup, "cgroup2") if ((failure = make(cgroup))) return failure;
    EACH_FIELD(cgroup, "cgroup1") if ((failure = make(cgroup))) return failure;
    EACH_FIELD(setting, "set") {
        char *value = text("%s", setting), *path = strchr(value, ' ');
        *path++ = 0;
        if (!put(path, value)) return text("cannot set %s to %s: %m", path, value);
    }
    return field("deviceCgroup") ? deny_devices(field("deviceCgroup")) : NULL;
}

/* Where no cpuset holds the job to its cores, this keeps it there until it asks for others. */
static void take_affinity(void) {
    if (!field("processor")) return;
    static cpu_set_t own[8];
    EACH_FIELD(processor, "processor") CPU_SET_S(atoi(processor), sizeof own, own);
    sched_setaffinity(0, sizeof own, own);
}

/* Being born in a cgroup (Linux 5.7) is much cheaper than moving there, which waits on every CPU. */
static pid_t clone_into(const char *cgroup) {
#ifdef SYS_clone3
    struct {
        uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls, set_tid, set_tid_size, cgroup;
    } arguments = {.flags = 1ULL << 33 /* CLONE_INTO_CGROUP */, .exit_signal = SIGCHLD};
    int fd = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) return -1;
    arguments.cgroup = fd;
    pid_t pid = syscall(SYS_clone3, &arguments, sizeof arguments);
    close(fd);
    return pid;
#else
    (void)cgroup;
    return -1;
#endif
}

/* Like fork. The child is in all of the job's cgroups, unless it is handed a failure. */
pid_t fork_into_cgroups(char **failure) {
    const char *unified = field("cgroup2");
    pid_t pid = unified ? clone_into(unified) : -1;
    if (pid < 0 && (pid = fork()) == 0 && unified && !put(text("%s/cgroup.procs", unified), "0")) {
        *failure = text("cannot enter the cgroup %s: %m", unified);
    }
    if (pid == 0) {
        /* When memory runs out, the kernel then kills this before anything that reserved its own. */
        if (!field("memoryBytes")) put("/proc/self/oom_score_adj", "1000");
        EACH_FIELD(cgroup, "cgroup1") {
            if (!put(text("%s/tasks", cgroup), "0")) *failure = text("cannot enter the cgroup %s: %m", cgroup);
        }
        take_affinity();
    }
    return pid;
}

static bool put_in(const char *cgroup, const char *file, const char *value) {
    char *path = text("%s/%s", cgroup, file);
    bool done = put(path, value);
    free(path);
    return done;
}

/* Where the kernel has this (Linux 5.14), no fork can outrun it. */
void kill_cgroup(void) {
    EACH_FIELD(cgroup, "cgroup2") put_in(cgroup, "cgroup.kill", "1");
}

/* False if none of the job's cgroups has a freezer. */
bool freeze_cgroup(bool frozen) {
    EACH_FIELD(cgroup, "cgroup2") if (put_in(cgroup, "cgroup.freeze", frozen ? "1" : "0")) return true;
    EACH_FIELD(cgroup, "cgroup1") if (put_in(cgroup, "freezer.state", frozen ? "FROZEN" : "THAWED")) return true;
    return false;
}

void note_counters(void) {
    EACH_FIELD(path, "count") {
        char *content = read_file(path, NULL);
        if (content) note("counted=%s\n%s", strrchr(path, '/') + 1, content);
    }
}

#include "task.h"

#include "hosts.h"
#include "paths.h"
#include "pmi.h"
#include "streams.h"

#include <fnmatch.h>
#include <libgen.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* These describe a host, so a task has its own host's and not those of srun's. */
static const char *const OF_THE_HOST[] = {
    "DROVER_HOST=*",        "DROVER_NODES=*",       "DROVER_NODEFILE=*",      "DROVER_JOB_ID=*",
    "DROVER_SOCKET=*",      "DROVER_JAVA_HOME=*",   "CUDA_VISIBLE_DEVICES=*", "CUDA_DEVICE_ORDER=*",
    "SLURMD_NODENAME=*",    "SLURM_?PUS_ON_NODE=*", "PBS_NODEFILE=*",         "PBS_GPUFILE=*",
    "PBS_NODENUM=*",        "HYDRA_HOST_FILE=*",    "*_default_hostfile=*",
    "DROVER_CPUS=*",        "DROVER_CONTAINER_EXEC=*",
};

static char *job_directory;

/* The job's own TMPDIR on this host, whatever its tasks are told. */
const char *own_directory(void) {
    return job_directory;
}

static void set(const char *name, long long value) {
    setenv(name, text("%lld", value), true);
}

static bool is_of_the_host(const char *variable) {
    for (size_t i = 0; i < sizeof OF_THE_HOST / sizeof *OF_THE_HOST; i++) {
        if (!fnmatch(OF_THE_HOST[i], variable, 0)) return true;
    }
    return false;
}

/* So that a task on any host can itself run srun. */
static char *name_first_host(void) {
    char *path = text("%s/.drover-first-host", job_directory), *draft = text("%s.%d", path, getpid());
    int fd = access(path, F_OK) ? open(draft, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (fd >= 0 && dprintf(fd, "first 1 1 0 %s\n", ORDER("first")) > 0) rename(draft, path);
    shut(&fd);
    return path;
}

static void describe_step(void) {
    struct buffer names = {0}, counts = {0}, ranks = {0};
    for (int i = 0, alike = 1; i < step.host_count; i++) {
        append_text(&names, "%s%s", i ? "," : "", step.hosts[i].name);
        if (i + 1 < step.host_count && step.hosts[i + 1].tasks == step.hosts[i].tasks) {
            alike++;
            continue;
        }
        append_text(&counts, "%s%d", counts.length ? "," : "", step.hosts[i].tasks);
        if (alike > 1) append_text(&counts, "(x%d)", alike);
        alike = 1;
    }
    for (int i = 0; i < step.here->tasks; i++) append_text(&ranks, "%s%d", i ? "," : "", step.here->first_rank + i);
    setenv("SLURM_STEP_NODELIST", names.bytes, true);
    setenv("SLURM_STEP_TASKS_PER_NODE", counts.bytes, true);
    setenv("SLURM_TASKS_PER_NODE", counts.bytes, true);
    setenv("SLURM_GTIDS", ranks.bytes, true);
    set("SLURM_STEP_ID", number(&step.order, "step"));
    set("SLURM_STEPID", number(&step.order, "step"));
    set("SLURM_STEP_NUM_TASKS", step.size);
    set("SLURM_NTASKS", step.size);
    set("SLURM_NPROCS", step.size);
    set("SLURM_STEP_NUM_NODES", step.host_count);
    set("SLURM_NNODES", step.host_count);
    set("SLURM_NODEID", step.here - step.hosts);
}

static char *path_of(const char *stream, int rank) {
    return fill_in(ORDER(stream), &(struct place){number(&step.order, "step"), step.here - step.hosts, rank, step.here->name});
}

/* Before any task starts, since several may share a file. */
static void empty_outputs(const char *stream) {
    for (int i = 0; ORDER(stream) && !ORDER("append") && i < step.here->tasks; i++) {
        char *path = path_of(stream, step.here->first_rank + i);
        /* A task tells of a file that it cannot open. */
        if (truncate(*path == '/' ? path : text("%s/%s", ORDER("chdir"), path), 0)) continue;
    }
}

/* Gives this process the environment that all its tasks share, and empties their files. */
void prepare_tasks(void) {
    job_directory = dirname(text("%s", getenv(STEP_FILE)));
    char **of_the_job = environ;
    environ = NULL;
    EACH_VALUE(variable, &step.order, "env") if (!is_of_the_host(variable)) putenv(variable);
    for (char **variable = of_the_job; *variable; variable++) {
        char *name = strndup(*variable, strcspn(*variable, "="));
        bool is_default = !strcmp(name, "TMPDIR") || (ORDER("bare") && (!strcmp(name, "PATH") || !strcmp(name, "HOME")));
        if (is_of_the_host(*variable) || (is_default && !getenv(name))) putenv(*variable);
        free(name);
    }
    setenv(STEP_FILE, name_first_host(), true);
    if (!ORDER("pbs")) describe_step();
    empty_outputs("stdout");
    empty_outputs("stderr");
}

/* Narrows the job's GPUs on this host to the step's, or to the task's if each has its own. */
static void choose_gpus(int local_rank) {
    if (!step.here->gpus || !getenv("CUDA_VISIBLE_DEVICES")) return;
    int each = number(&step.order, "gpus-per-task"), seen = 0;
    struct buffer chosen = {0};
    char *rest = text("%s", getenv("CUDA_VISIBLE_DEVICES")), *gpu;
    for (int i = 0; i < 64 && (gpu = strsep(&rest, ",")); i++) {
        if (step.here->gpus >> i & 1 && (!each || seen++ / each == local_rank)) {
            append_text(&chosen, "%s%s", chosen.length ? "," : "", gpu);
        }
    }
    setenv("CUDA_VISIBLE_DEVICES", chosen.bytes ?: "", true);
}

/*
 * Gives each task an equal part of the job's CPUs on this host, if they divide evenly. Steps that run side by side then load
 * all CPUs alike. Otherwise the tasks share all of them.
 */
static void bind_to_cpus(int local_rank) {
    if (ORDER("unbound") || ORDER("pbs") || !getenv("DROVER_CPUS")) return;
    char *rest = text("%s", getenv("DROVER_CPUS")), *cpu;
    int count = 1;
    for (char *at = rest; *at; at++) count += *at == ' ';
    if (count % step.here->tasks) return;
    static cpu_set_t own[8];
    for (int i = 0; (cpu = strsep(&rest, " ")); i++) {
        if (i / (count / step.here->tasks) != local_rank) continue;
        for (char *thread; (thread = strsep(&cpu, ","));) CPU_SET_S(atoi(thread), sizeof own, own);
    }
    sched_setaffinity(0, sizeof own, own);
}

static _Noreturn void fail(const char *what, const char *path) {
    dprintf(STDERR_FILENO, "%s: error: %s: %s: %s: %m\n", ORDER("pbs") ? "pbsdsh" : "srun", step.here->name, what, path);
    _exit(NOT_STARTED);
}

static void redirect(const struct task *task, const char *stream, int flags, int to) {
    if (!ORDER(stream)) return;
    char *path = path_of(stream, task->rank);
    int fd = open(path, flags | O_NOCTTY | O_CLOEXEC, 0666);
    if (fd < 0) fail("cannot open", path);
    dup2(fd, to);
}

static _Noreturn void become_task(struct task *task, int ends[3], int pmi, char **of_pmix) {
    setsid();
    if (isatty(ends[0])) ioctl(ends[0], TIOCSCTTY, 0);
    for (int fd = 0; fd < 3; fd++) dup2(ends[fd], fd);
    umask(number(&step.order, "umask"));
    if (chdir(ORDER("chdir"))) fail("cannot enter", ORDER("chdir"));
    setenv("PWD", ORDER("chdir"), true);
    int writing = O_WRONLY | O_CREAT | O_APPEND;
    redirect(task, "stdin", O_RDONLY, STDIN_FILENO);
    redirect(task, "stdout", writing, STDOUT_FILENO);
    redirect(task, "stderr", writing, STDERR_FILENO);

    if (ORDER("pbs")) {
        set("PBS_VNODENUM", number(&step.order, "slot") + task->rank);
        set("PBS_TASKNUM", task->rank + 2);
    } else {
        set("SLURM_PROCID", task->rank);
        set("SLURM_LOCALID", task - step.tasks);
        set("SLURM_TASK_PID", getpid());
    }
    choose_gpus(task - step.tasks);
    bind_to_cpus(task - step.tasks);
    if (pmi >= 0) {
        set("PMI_FD", fcntl(pmi, F_DUPFD, 3));
        set("PMI_RANK", task->rank);
        set("PMI_SIZE", step.size);
    }
    for (; of_pmix && *of_pmix; of_pmix++) putenv(*of_pmix);
    EACH_VALUE(line, &step.order, "limit") {
        int resource;
        unsigned long long wanted;
        struct rlimit limit;
        if (sscanf(line, "%d %llu", &resource, &wanted) != 2 || getrlimit(resource, &limit)) continue;
        setrlimit(resource, &(struct rlimit){wanted < limit.rlim_max ? wanted : limit.rlim_max, limit.rlim_max});
    }
    struct buffer arguments = {0};
    char *in_container[] = {"/bin/sh", getenv("DROVER_CONTAINER_EXEC")};
    if (in_container[1]) append(&arguments, in_container, sizeof in_container);
    EACH_VALUE(word, &step.order, "arg") append(&arguments, &word, sizeof word);
    append(&arguments, &(char *){NULL}, sizeof(char *));
    sigset_t none;
    sigemptyset(&none);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(*(char **)arguments.bytes, (char **)arguments.bytes);
    fail("execve()", ORDER("arg"));
}

/* A task that cannot be started has the pid -1. */
void start_task(struct task *task, int rank) {
    int ends[3] = {-1, -1, -1}, pmi[2] = {-1, -1};
    task->rank = rank;
    bool ready = open_streams(task, ends) && (ORDER("no-mpi") || !socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pmi));
    char **of_pmix = ready ? admit_to_pmix(rank) : NULL;
    task->pmi = pmi[0];
    task->pid = ready ? fork() : -1;
    if (task->pid == 0) become_task(task, ends, pmi[1], of_pmix);
    if (task->pid < 0) complain(text("cannot start task %d: %m", rank));
    for (int fd = 0; fd < 3; fd++) shut(&ends[fd]);
    shut(&pmi[1]);
}

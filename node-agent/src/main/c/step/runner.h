/* One step's tasks on one host. */
#pragma once

#include "channel.h"

struct stream {
    struct task *task;
    int fd;
    enum message type;
    struct buffer line; /* what has been read, and is not yet a whole line */
};

struct task {
    int rank, input, pmi;
    pid_t pid; /* it stays the id of the process group */
    bool ended;
    off_t input_offset;
    struct stream outputs[2];
    struct buffer pmi_request;
};

struct step_host {
    char *name;
    int first_rank, tasks;
    unsigned long long gpus;
};

extern struct step {
    struct channel *srun;
    struct buffer order; /* the fields of its LAUNCH */
    struct step_host *hosts, *here;
    int host_count, size;
    struct task *tasks;
    bool uses_mpi;
} step;

#define ORDER(name) VALUE(&step.order, name)
#define EACH_TASK(task) for (struct task *task = step.tasks; task < step.tasks + step.here->tasks; task++)

_Noreturn void run_tasks(struct channel *srun);

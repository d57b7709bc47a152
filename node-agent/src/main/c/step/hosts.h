/* A job's hosts, as the file that DROVER_STEP_FILE names has them: a line "NAME CPUS TASKS GPUS CONTACT" for each. */
#pragma once

#include "buffer.h"

#include <stdint.h>

#define STEP_FILE "DROVER_STEP_FILE"

struct host {
    char *name, *contact;
    int cpus, tasks, gpus, busy_cpus;
    uint64_t busy_gpus;
};

struct hosts {
    struct host *at;
    int count;
};

struct hosts parse_hosts(char *lines);
struct hosts read_hosts(void);
char *mark_hosts(const struct hosts *hosts, const char *list, bool *marks);

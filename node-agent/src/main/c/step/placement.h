/* Which of a job's hosts a step's tasks go to. */
#pragma once

#include "hosts.h"

struct request {
    int tasks, least_hosts, most_hosts, tasks_a_host, cpus_a_task, gpus_a_task, gpus_a_host;
    bool overlaps, overcommits, *allowed, *required;
};

/* What a step has on one host. Its GPUs are numbered within the job's. */
struct share {
    int tasks, cpus;
    uint64_t gpus;
};

char *read_request(const struct buffer *fields, const struct hosts *hosts, struct request *request);
bool place(const struct request *request, struct hosts *hosts, struct share *shares);
void give_back(struct hosts *hosts, const struct request *request, const struct share *shares);

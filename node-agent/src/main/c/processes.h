#pragma once

#include "util.h"

struct pids {
    pid_t *at;
    size_t count;
};
unsigned long long start_time(pid_t pid);
bool may_run(pid_t pid);
bool living(const char *pid_and_start);
bool ignores(pid_t pid, int signal);
bool survives(pid_t pid, int signal);
void add_pid(struct pids *pids, pid_t pid);
struct pids cgroup_members(void);
struct pids descendants(void);
struct pids descendants_of(pid_t ancestor);
struct pids orphans(bool same_boot);

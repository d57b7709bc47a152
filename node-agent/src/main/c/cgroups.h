#pragma once

#include "util.h"

bool put(const char *path, const char *value);
char *make_cgroups(void);
pid_t fork_into_cgroups(char **failure);
void kill_cgroup(void);
bool freeze_cgroup(bool frozen);
void note_counters(void);

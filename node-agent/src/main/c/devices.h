/* Keeps a job from the GPUs that are not its own. */
#pragma once

#include "util.h"

char *deny_devices(const char *cgroup);
bool can_deny_devices(const char *parent_cgroup);

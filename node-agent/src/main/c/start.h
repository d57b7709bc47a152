#pragma once

#include "util.h"

#define READY "\n" /* what a job's first process says once it is set up */
bool make_tmp_dir_early(void);
void make_shared_memory_private(void);
pid_t start_job(int *failure_fd, char **failure);

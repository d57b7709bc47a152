/* From the fork to a task's first instruction. */
#pragma once

#include "runner.h"

/* Slurm's status for a program that cannot be started. */
enum { NOT_STARTED = 2 };

void prepare_tasks(void);
void start_task(struct task *task, int rank);
const char *own_directory(void);

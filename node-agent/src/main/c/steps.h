/* The supervisor's part in steps: it listens for srun, starts the job's step server for the first caller, and keeps its notes. */
#pragma once

#include "util.h"

char *listen_for_steps(void);
const char *step_hosts(void);
int steps_source(bool may_start);
void attend_steps(void);
long long report_steps(void);
pid_t step_server(void);
void forget_step_server(pid_t reaped);
void close_steps(void);

/*
 * How MPI ranks find each other. MPICH and Intel MPI speak PMI-1, and Open MPI speaks PMIx. Each runs as a world of one
 * rank if it finds only the other, so a task is offered both.
 */
#pragma once

#include "runner.h"

void attend_pmi(void);
void end_barrier(const struct buffer *pairs);

bool start_pmix(void);
char **admit_to_pmix(int rank);
void attend_pmix(void);
void end_fence(const struct buffer *data);
void stop_pmix(void);

/* Slurm's patterns in the names of a step's files. */
#pragma once

#include "buffer.h"

struct place {
    int step, node, rank;
    const char *host;
};

bool differs_by_task(const char *pattern);
char *fill_in(const char *pattern, const struct place *place);

/* A job that srun or salloc asks for from outside, and that lasts for as long as they use it. */
#pragma once

#include "channel.h"

char *ask_cluster(struct buffer *arguments);
struct channel *use_allocation(const char *first_host);
void release_allocation(struct channel *allocation, int status);
int run_in_allocation(struct channel *allocation, const char *host_line, char **command);
_Noreturn void keep_allocation(void);

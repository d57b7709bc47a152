/* The command lines of srun, salloc and pbsdsh. */
#pragma once

#include "buffer.h"

/* Each option that was given, as a field with its long name. The last of a name comes first. */
extern struct buffer options;
#define OPTION(name) VALUE(&options, name)

/* "srun", "salloc" or "pbsdsh". */
extern const char *program;

_Noreturn void refuse(const char *format, ...) PRINTF(1);
void set_option_to(const char *name, const char *value);
char **read_slurm_options(int count, char **words, struct buffer *for_allocation);
char **read_pbsdsh_options(int count, char **words);
int count_of(const char *name, const char *value, int lowest);

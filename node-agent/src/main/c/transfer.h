#pragma once

#include "util.h"

char *unpack_inputs(int archive);
char *run_program(const char **words, int input, int output);
char *work_as_owner(void (*work)(void), bool *cut_short);

/* The output that the agent keeps. */
#pragma once

#include "util.h"

char *open_log(void);
int log_input(void);
void close_log_input(void);
int log_source(void);
bool copy_log(void);

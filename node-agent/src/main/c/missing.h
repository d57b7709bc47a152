/* Whether what a job could not find is its own mistake, or something that this host should have had. */
#pragma once

#include "util.h"

/* A fault that begins with one of these concerns only the job's owner. Only other hosts can settle the second. */
#define LACKS "!"
#define MAY_LACK "?"

/* For a path that could not be used, by errno, which it keeps. Empty if the job is to blame. */
const char *fault_of_path(const char *path);

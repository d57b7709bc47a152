/* Gets a job's image ready. The agent's plan has already wrapped the command in Apptainer's. */
#pragma once

#include "util.h"

bool open_cached_image(void);
char *prepare_image(void);
bool serves_container(pid_t pid);

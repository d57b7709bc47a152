/* A job's time limit, and the warning before it. Its clock stands still while the job is frozen. */
#pragma once

#include "clock.h"

void start_walltime(void);
void pause_walltime(bool paused);
void end_walltime(void);
void set_walltime(long long serial, long long seconds);
long long walltime_at(void);
long long warning_at(void);
void note_warned(void);

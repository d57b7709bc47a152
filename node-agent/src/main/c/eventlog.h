/* HTCondor's log of a job's events. The CLI makes the file, so a host that does not share it writes nothing. */
#pragma once

void log_start(void);
void log_end(long long cpu_micros);

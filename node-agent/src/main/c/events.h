/* What a supervisor waits for, and what it tells the agent. */
#pragma once

#include "util.h"

/* The descriptors that a supervisor is born with. */
enum { CONTROL_FD = 3, EVENTS_FD = 4 };

/* The fence sends it to a supervisor, which ignores it from when its job can no longer run. */
enum { FENCED_SIGNAL = SIGUSR1 };

#define OVER_WALLTIME "over walltime"
#define INTERRUPTED "interrupted: "
#define CANNOT_RECORD "cannot write to the agent's state directory"
enum { LONGEST_PAUSE_MILLIS = 1024 };

bool open_events(const char *name);
bool is_pending(int number);
bool got_term(void);
void tell_agent(void);
bool await_event(int fd, int other_fd, long long deadline);
bool host_managed(const char *fault, const char *failure);
bool agent_is_running(void);

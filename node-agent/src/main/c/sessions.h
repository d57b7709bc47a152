#pragma once

#include "util.h"

int listen_for_session(const char *name);
void start_session(const char *name, bool allowed);
bool is_relay(pid_t pid);
void forget_session(pid_t reaped);
void remove_sessions(void);

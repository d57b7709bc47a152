/* The last steps of a job's first process, or of a session's command. */
#pragma once

#include "util.h"

enum { NOT_SET_UP = 125, NOT_EXECUTABLE = 126, NOT_FOUND = 127 };
extern const char *session_term;
void reset_signals(void);
_Noreturn void execute_in_session(char **arguments);
extern int failure_pipe[2];
_Noreturn void give_up(int status, const char *fault, const char *failure);
_Noreturn void fail(int status, const char *failure);
_Noreturn void fail_at(const char *path, const char *what);
void take_umask(void);
void take_environment(void);
void enter_work_dir(void);
_Noreturn void execute(char **arguments);

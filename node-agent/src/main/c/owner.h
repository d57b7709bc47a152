/* The job's account. Whatever returns a string here and below returns a failure in words, or NULL. */
#pragma once

#include "util.h"

char *find_owner(void);
const char *fault_of_owner(void);
char *become_owner(void);
const char *why_not_ordinary(const char *name);
bool give_to_owner(int fd);
const char *owner_home(void);
const char *owner_shell(void);
const char *stream_path(const char *stream);
_Noreturn void hold_output(const char *name, const char *stream);

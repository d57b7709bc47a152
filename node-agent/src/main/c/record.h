/* One job's NAME=VALUE fields. The agent writes the plan, and the supervisor notes what happens. */
#pragma once

#include "util.h"

bool record_load(const char *path);
void record_take(const char *line);
const char *field(const char *name);
const char *next_field(const char *name, const char *previous);
#define EACH_FIELD(value, name) for (const char *value = field(name); value; value = next_field(name, value))
void note(const char *format, ...) PRINTF(1);
bool record_flush(void);
bool record_sync(void);
bool record_sync_patiently(void);
bool record_update(void);
const char *interrupted_hook(void);

#pragma once

#include "util.h"

void choose_watchdog(const char *path);
bool watchdog_is_chosen(void);
bool watchdog_is_open(void);
const char *watchdog_state(void);
void feed_watchdog(int shortest_w, long long reset_by);
void disarm_watchdog(void);

/* Times and CPU times. */
#pragma once

#include "util.h"

#include <time.h>

#define NEVER LLONG_MAX

long long millis(clockid_t clock);
long long now(void);
long long least(long long one, long long other);
long long cpu_micros(int whose);
long long boot_millis(void);
long long micros(const struct rusage *used);

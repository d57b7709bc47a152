#pragma once

#include "util.h"

pid_t evict(const char *fields, long long kill_at);

#pragma once

#include "channel.h"

int run_step(const char *first_host, struct buffer request, struct buffer order, long long limit_millis);

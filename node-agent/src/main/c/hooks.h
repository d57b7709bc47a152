#pragma once

#include "util.h"

bool run_prologue(void);
void run_epilogue(long long job_ended_at);

#pragma once

#include "util.h"

_Noreturn void supervise(const char *name);

#pragma once

#include "util.h"

_Noreturn void fence(void);

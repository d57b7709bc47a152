#pragma once

#include "util.h"

_Noreturn void serve(void);

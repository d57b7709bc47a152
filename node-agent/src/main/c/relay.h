#pragma once

#include "util.h"

_Noreturn void relay(int listener, char **arguments, bool wants_terminal);

#pragma once

#include "util.h"

bool move_undelivered(void);

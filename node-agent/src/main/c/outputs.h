#pragma once

#include "util.h"

void pack_outputs(bool rebooted);

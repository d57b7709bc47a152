#pragma once

#include "util.h"

void remove_tree(const char *path);

#pragma once

#include "util.h"

void remove_tree(const char *path);
void clean_up(bool keep_tmp_dir);

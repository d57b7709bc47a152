#pragma once

#include "util.h"

void remove_own_files(void);
void clean_up(bool keep_tmp_dir);

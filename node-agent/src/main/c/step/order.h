/* What srun's options and surroundings come to: a request for the first host, and an order for each of the step's hosts. */
#pragma once

#include "buffer.h"

struct buffer step_request(char **command, bool whole_job);
struct buffer step_order(char **command);
long long step_limit_millis(void);
void add_window(struct buffer *fields);

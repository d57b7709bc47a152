/* srun's own end of a step's streams: its files, or its terminal. */
#pragma once

#include "channel.h"

extern int input_fd;

void open_console(const struct buffer *order, int step);
void write_console(enum message type, const struct buffer *bytes, bool (*keeps_waiting)(void));
bool may_read_console(void);
void restore_console(void);

/* Tasks' standard streams, between their pipes or terminal and the channel to srun. */
#pragma once

#include "runner.h"

bool open_streams(struct task *task, int ends[3]);
void attend_streams(void);
void take_input(const struct buffer *bytes);
void resize_terminal(const struct buffer *size);
void drain_output(struct task *task);
void close_output(struct task *task);
void complain(const char *failure);

/* One turn of a program's loop: it says what it waits for, and then waits once. */
#pragma once

#include "../clock.h"
#include "../util.h"

typedef void handler(void *subject);
void when_ready(int fd, short events, handler *handle, void *subject);
void await_turn(long long deadline);

int take_signals(const sigset_t *signals);
int next_signal(int fd);
void open_many_files(void);

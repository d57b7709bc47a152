/* The C library, and the few helpers that every part uses. */
#pragma once

#define _GNU_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#define PRINTF(format_at) __attribute__((format(printf, format_at, format_at + 1)))

_Noreturn void die(const char *format, ...) PRINTF(1);
const char *shortened(const char *message);
char *text(const char *format, ...) PRINTF(1);
void *resize(void *memory, size_t bytes);
char *read_file(const char *path, size_t *length);
bool write_all(int fd, const char *bytes, size_t length);
void shut(int *fd);
int exit_code_of(int status);

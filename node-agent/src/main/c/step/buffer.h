/* Bytes that are added at the end and taken from the front, and messages that are NAME=VALUE fields, each ended by a NUL. */
#pragma once

#include "../util.h"

struct buffer {
    char *bytes;
    size_t length, taken, room;
};

char *reserve(struct buffer *buffer, size_t length);
void append(struct buffer *buffer, const void *bytes, size_t length);
void append_text(struct buffer *buffer, const char *format, ...) PRINTF(2);
void consume(struct buffer *buffer, size_t length);
void discard(struct buffer *buffer);
struct buffer copy_of(const struct buffer *buffer);

#define ADD_FIELD(message, ...) (append_text(message, __VA_ARGS__), append(message, "", 1))
char *next_value(const struct buffer *message, const char *name, const char *previous);
#define VALUE(message, name) next_value(message, name, NULL)
#define EACH_VALUE(value, message, name) \
    for (char *value = VALUE(message, name); value; value = next_value(message, name, value))
long long number(const struct buffer *message, const char *name);

void *zeroed(size_t count, size_t size);

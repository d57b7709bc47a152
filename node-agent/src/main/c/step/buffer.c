#include "buffer.h"

#include <stdarg.h>

/* Room for so many more bytes, and for a NUL after them. */
char *reserve(struct buffer *buffer, size_t length) {
    if (buffer->taken + buffer->length + length >= buffer->room) {
        char *start = buffer->bytes ? memmove(buffer->bytes - buffer->taken, buffer->bytes, buffer->length) : NULL;
        buffer->taken = 0;
        buffer->room = 2 * buffer->length + length + 1;
        buffer->bytes = resize(start, buffer->room);
    }
    return buffer->bytes + buffer->length;
}

void append(struct buffer *buffer, const void *bytes, size_t length) {
    char *end = reserve(buffer, length);
    if (length) memcpy(end, bytes, length);
    end[length] = 0;
    buffer->length += length;
}

void append_text(struct buffer *buffer, const char *format, ...) {
    char *words;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&words, format, arguments);
    va_end(arguments);
    if (length < 0) die("out of memory");
    append(buffer, words, length);
    free(words);
}

void consume(struct buffer *buffer, size_t length) {
    buffer->bytes += length;
    buffer->taken += length;
    buffer->length -= length;
}

void discard(struct buffer *buffer) {
    if (buffer->bytes) free(buffer->bytes - buffer->taken);
    *buffer = (struct buffer){0};
}

struct buffer copy_of(const struct buffer *buffer) {
    struct buffer copy = {0};
    append(&copy, buffer->bytes, buffer->length);
    return copy;
}

char *next_value(const struct buffer *message, const char *name, const char *previous) {
    size_t name_length = strlen(name), at = previous ? previous + strlen(previous) + 1 - message->bytes : 0;
    for (char *end; at < message->length && (end = memchr(message->bytes + at, 0, message->length - at));) {
        char *field = message->bytes + at;
        if (!strncmp(field, name, name_length) && field[name_length] == '=') return field + name_length + 1;
        at = end + 1 - message->bytes;
    }
    return NULL;
}

/* 0 if there is no such field. */
long long number(const struct buffer *message, const char *name) {
    const char *value = VALUE(message, name);
    return value ? atoll(value) : 0;
}

void *zeroed(size_t count, size_t size) {
    return memset(resize(NULL, (count + 1) * size), 0, (count + 1) * size);
}

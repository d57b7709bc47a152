#include "util.h"

#include <stdarg.h>

void die(const char *format, ...) {
    char *words;
    va_list arguments;
    va_start(arguments, format);
    bool made = vasprintf(&words, format, arguments) >= 0;
    va_end(arguments);
    fprintf(stderr, "%s\n", made ? shortened(words) : "out of memory");
    _exit(1);
}

/* A message may quote a user's text of any length. This fits any pipe, and keeps the end, where the cause is. */
const char *shortened(const char *message) {
    enum { KEPT = 500 };
    static char brief[2 * KEPT + sizeof "..."];
    size_t length = strlen(message);
    if (length < sizeof brief) return message;
    snprintf(brief, sizeof brief, "%.*s...%.*s", KEPT, message, KEPT, message + length - KEPT);
    return brief;
}

char *text(const char *format, ...) {
    char *result;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&result, format, arguments) < 0) die("out of memory");
    va_end(arguments);
    return result;
}

void *resize(void *memory, size_t bytes) {
    memory = realloc(memory, bytes);
    if (!memory) die("out of memory");
    return memory;
}

/* The whole file with a NUL after it, or NULL. Files in /proc and /sys do not know their size. */
char *read_file(const char *path, size_t *length) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return NULL;
    size_t room = 4096, used = 0;
    char *content = resize(NULL, room + 1);
    ssize_t got;
    while ((got = read(fd, content + used, room - used)) > 0) {
        used += got;
        if (used == room) content = resize(content, (room *= 2) + 1);
    }
    close(fd);
    if (got < 0) {
        free(content);
        return NULL;
    }
    content[used] = 0;
    if (length) *length = used;
    return content;
}

bool write_all(int fd, const char *bytes, size_t length) {
    for (ssize_t put; length > 0; bytes += put, length -= put) {
        if ((put = write(fd, bytes, length)) < 0) return false;
    }
    return true;
}

void shut(int *fd) {
    if (*fd >= 0) close(*fd);
    *fd = -1;
}

/* As a shell gives it. */
int exit_code_of(int status) {
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

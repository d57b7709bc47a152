#include "record.h"

#include <stdarg.h>

static const char *record_path;
static char *fields;
static size_t length;

/* Notes wait here until they are written, so that a full disk delays them and loses none. */
static char *notes;
static size_t noted, written;
static int record_fd = -1;

bool record_load(const char *path) {
    record_path = path;
    if (!(fields = read_file(path, &length))) return false;
    while (length > 0 && fields[length - 1]) length--; /* A power cut can tear the last field. */
    return !strcmp(fields, "drover-job=1");
}

/* A record that has no file: its fields are parted by tabs. */
void record_take(const char *line) {
    free(fields);
    fields = text("%s", line);
    length = strlen(line) + 1;
    for (char *rest = fields; strsep(&rest, "\t");) {}
}

const char *next_field(const char *name, const char *previous) {
    size_t name_length = strlen(name);
    const char *at = previous ? previous + strlen(previous) + 1 : fields;
    for (; at < fields + length; at += strlen(at) + 1) {
        if (!strncmp(at, name, name_length) && at[name_length] == '=') return at + name_length + 1;
    }
    return NULL;
}

/* As the record was when it was loaded: notes made since are not seen. */
const char *field(const char *name) {
    return next_field(name, NULL);
}

void note(const char *format, ...) {
    char *line;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&line, format, arguments) < 0) die("out of memory");
    va_end(arguments);
    size_t size = strlen(line) + 1;
    notes = resize(notes, noted + size);
    memcpy(notes + noted, line, size);
    noted += size;
    free(line);
}

bool record_flush(void) {
    if (record_fd < 0 && (record_fd = open(record_path, O_WRONLY | O_CLOEXEC)) < 0) return false;
    while (written < noted) {
        ssize_t put = pwrite(record_fd, notes + written, noted - written, length + written);
        if (put < 0) return false;
        written += put;
    }
    return true;
}

bool record_sync(void) {
    return record_flush() && fdatasync(record_fd) == 0;
}

/* Waits for room on a full disk. */
bool record_sync_patiently(void) {
    while (!record_flush() && (errno == ENOSPC || errno == EDQUOT)) sleep(1);
    return record_sync();
}

/* Writes the notes so far to disk, and makes fields of them. */
bool record_update(void) {
    if (!record_sync_patiently()) return false;
    char *all = read_file(record_path, NULL);
    if (!all) return false;
    fields = all;
    length += noted;
    noted = written = 0;
    return true;
}

/* The hook that an earlier supervisor did not see out, or NULL. */
const char *interrupted_hook(void) {
    if (field("epilogueBegun")) return field("epilogueEnded") ? NULL : "epilogue";
    return field("prologue") && !field("prologueEnded") ? "prologue" : NULL;
}

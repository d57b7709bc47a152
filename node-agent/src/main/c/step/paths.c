#include "paths.h"

#include "../clock.h"

/* Or by host. Each task then opens the file itself, and otherwise srun does. */
bool differs_by_task(const char *pattern) {
    for (const char *at = pattern; !strchr(pattern, '\\') && (at = strchr(at, '%')); at += !!*at) {
        at += 1 + strspn(at + 1, "0123456789");
        if (*at && strchr("tnN", *at)) return true;
    }
    return false;
}

static const char *variable(const char *name, const char *otherwise) {
    return getenv(name) ?: otherwise;
}

/* NULL for a letter that stands for nothing. */
static const char *value_of(char letter, const struct place *place) {
    const char *job = variable("SLURM_JOB_ID", "0");
    switch (letter) {
    case '%': return "%";
    case 'A': return variable("SLURM_ARRAY_JOB_ID", job);
    case 'a': return variable("SLURM_ARRAY_TASK_ID", "4294967294");
    case 'J': return text("%s.%d", job, place->step);
    case 'j': return job;
    case 'N': return place->host;
    case 'n': return text("%d", place->node);
    case 's': return text("%d", place->step);
    case 't': return text("%d", place->rank);
    case 'u': return variable("SLURM_JOB_USER", "");
    case 'x': return variable("SLURM_JOB_NAME", "");
    default: return NULL;
    }
}

/* A backslash anywhere turns the patterns off, and is dropped. */
char *fill_in(const char *pattern, const struct place *place) {
    struct buffer path = {0};
    bool literal = strchr(pattern, '\\');
    append(&path, "", 0);
    for (const char *at = pattern; *at && path.length <= PATH_MAX; at++) {
        size_t digits = *at == '%' ? strspn(at + 1, "0123456789") : 0;
        const char *value = *at == '%' && !literal ? value_of(at[1 + digits], place) : NULL;
        if (!value) {
            append(&path, at, *at != '\\');
            continue;
        }
        int length = strspn(value, "0123456789"), width = digits && length ? least(10, strtol(at + 1, NULL, 10)) : 0;
        append_text(&path, "%.*s%s", width > length ? width - length : 0, "0000000000", value);
        at += 1 + digits;
    }
    return path.bytes;
}

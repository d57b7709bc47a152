#include "hosts.h"

#include "../clock.h"

/* Keeps the text. */
struct hosts parse_hosts(char *lines) {
    struct hosts hosts = {0};
    for (char *line; (line = strsep(&lines, "\n"));) {
        struct host host = {0};
        int contact_at;
        if (sscanf(line, "%ms %d %d %d %n", &host.name, &host.cpus, &host.tasks, &host.gpus, &contact_at) != 4) continue;
        host.contact = line + contact_at;
        host.gpus = least(host.gpus, 64);
        hosts.at = resize(hosts.at, (hosts.count + 1) * sizeof host);
        hosts.at[hosts.count++] = host;
    }
    return hosts;
}

/* The first is the one that this process is to ask. There is none outside a job. */
struct hosts read_hosts(void) {
    return parse_hosts(getenv(STEP_FILE) ? read_file(getenv(STEP_FILE), NULL) : NULL);
}

static char *mark_host(const struct hosts *hosts, char *name, bool *marks) {
    for (int i = 0; i < hosts->count; i++) {
        if (strcmp(hosts->at[i].name, name)) continue;
        marks[i] = true;
        free(name);
        return NULL;
    }
    return name;
}

static void keep_first(char **kept, char *name) {
    if (*kept) {
        free(name);
    } else {
        *kept = name;
    }
}

/* For a list such as "a,n[01-03,7]". Gives a name in it that is none of these hosts', or NULL. */
char *mark_hosts(const struct hosts *hosts, const char *list, bool *marks) {
    enum { LONGEST_RANGE = 100000 };
    char *unknown = NULL;
    for (const char *at = list; *at; at += *at == ',') {
        int prefix = strcspn(at, "[,");
        const char *close = at[prefix] == '[' ? strchr(at, ']') : NULL;
        int suffix = close ? strcspn(close + 1, ",") : 0;
        if (!close) prefix = strcspn(at, ",");
        if (!close) keep_first(&unknown, mark_host(hosts, text("%.*s", prefix, at), marks));
        for (const char *range = at + prefix; close && range < close; range += 1 + strcspn(range + 1, ",]")) {
            char *end;
            unsigned long first = strtoul(range + 1, &end, 10), last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;
            for (unsigned long i = 0; first + i <= last && i < LONGEST_RANGE; i++) {
                char *name = text("%.*s%0*lu%.*s", prefix, at, (int)(end - range - 1), first + i, suffix, close + 1);
                keep_first(&unknown, mark_host(hosts, name, marks));
            }
        }
        at = close ? close + 1 + suffix : at + prefix;
    }
    return unknown;
}

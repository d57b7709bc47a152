/* PMI-1: a line of NAME=VALUE words for each request and each answer, on the socket that a task inherits. */
#include "pmi.h"

#include <poll.h>
#include <search.h>

enum { LONGEST_LINE = 4096, LONGEST_VALUE = 1024 };

static void *store;        /* of pairs, each a key and a value that both end with a NUL */
static struct buffer news; /* the pairs that this host's tasks have put since the last barrier */
static int in_barrier;

static int by_key(const void *left, const void *right) {
    return strcmp(left, right);
}

static void keep(const char *key, const char *value) {
    char *pair = text("%s%c%s", key, 0, value), **kept = tsearch(pair, &store, by_key);
    if (!kept) die("out of memory");
    if (*kept != pair) free(*kept);
    *kept = pair;
}

/* Which ranks share a host, as runs of (first host, hosts, tasks on each). MPICH works it out itself if this is empty. */
static void keep_mapping(void) {
    struct buffer mapping = {0};
    append_text(&mapping, "(vector");
    for (int first = 0, end = 0; first < step.host_count; first = end) {
        while (end < step.host_count && step.hosts[end].tasks == step.hosts[first].tasks) end++;
        append_text(&mapping, ",(%d,%d,%d)", first, end - first, step.hosts[first].tasks);
    }
    append_text(&mapping, ")");
    keep("PMI_process_mapping", mapping.length < LONGEST_VALUE ? mapping.bytes : "");
}

/* A value comes last, and may hold blanks. */
static char *word(const char *line, const char *name) {
    const char *found = strstr(line, name), *start = found ? found + strlen(name) : "";
    return strndup(start, strcmp(name, " value=") ? strcspn(start, " ") : strlen(start));
}

static void reply(const struct task *task, const char *line) {
    dprintf(task->pmi, "cmd=%s\n", line);
}

static void obey(struct task *task, const char *line) {
    char *command = word(line, "cmd="), *key = word(line, " key="), *value = word(line, " value="), **pair;
    if (!store) keep_mapping();
    step.uses_mpi = true;
    if (!strcmp(command, "init")) {
        reply(task, strstr(line, "pmi_version=1") ? "response_to_init pmi_version=1 pmi_subversion=1 rc=0"
                                                  : "response_to_init pmi_version=1 pmi_subversion=1 rc=-1");
    } else if (!strcmp(command, "get_maxes")) {
        dprintf(task->pmi, "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=%d rc=0\n", LONGEST_VALUE);
    } else if (!strcmp(command, "get_appnum")) {
        reply(task, "appnum appnum=0 rc=0");
    } else if (!strcmp(command, "get_universe_size")) {
        dprintf(task->pmi, "cmd=universe_size size=%d rc=0\n", step.size);
    } else if (!strcmp(command, "get_my_kvsname")) {
        dprintf(task->pmi, "cmd=my_kvsname kvsname=kvs_%s_%s rc=0\n", getenv("DROVER_JOB_ID"), ORDER("step"));
    } else if (!strcmp(command, "put")) {
        keep(key, value);
        ADD_FIELD(&news, "pair=%s %s", key, value);
        reply(task, "put_result rc=0 msg=success");
    } else if (!strcmp(command, "get") && (pair = tfind(key, &store, by_key))) {
        dprintf(task->pmi, "cmd=get_result rc=0 msg=success value=%s\n", *pair + strlen(*pair) + 1);
    } else if (!strcmp(command, "get")) {
        reply(task, "get_result rc=-1 msg=key_not_found value=unknown");
    } else if (!strcmp(command, "barrier_in")) {
        if (++in_barrier == step.here->tasks) send_fields(step.srun, PMI_BARRIER, &news);
    } else if (!strcmp(command, "finalize")) {
        reply(task, "finalize_ack rc=0");
    } else if (!strcmp(command, "abort")) {
        send_number(step.srun, ABORT, atoi(word(line, " exitcode=")));
    } else {
        /* Such as a spawn. The task learns of the failure, where silence would leave it waiting. */
        shut(&task->pmi);
    }
    free(command);
    free(key);
    free(value);
}

static void read_requests(void *subject) {
    struct task *task = subject;
    struct buffer *request = &task->pmi_request;
    ssize_t got = read(task->pmi, reserve(request, LONGEST_LINE), LONGEST_LINE);
    if (got <= 0 || request->length > LONGEST_LINE) {
        shut(&task->pmi);
        return;
    }
    request->length += got;
    for (char *end; (end = memchr(request->bytes, '\n', request->length)); consume(request, end + 1 - request->bytes)) {
        *end = 0;
        obey(task, request->bytes);
    }
}

void attend_pmi(void) {
    EACH_TASK(task) when_ready(task->pmi, POLLIN, read_requests, task);
}

void end_barrier(const struct buffer *pairs) {
    EACH_VALUE(pair, pairs, "pair") {
        char *key = strndup(pair, strcspn(pair, " "));
        keep(key, pair + strlen(key) + 1);
        free(key);
    }
    in_barrier = 0;
    EACH_TASK(task) reply(task, "barrier_out rc=0");
}

#include "ledger.h"

#include "placement.h"

#include <sys/socket.h>
#include <time.h>

/* What is noted for sacct is stored with the job, so there is a limit to it. */
enum { MOST_NOTED = 1000, MOST_NOTED_BYTES = 128 << 10, LONGEST_HOST_LIST = 3000 };

struct step {
    struct channel *srun;
    struct request request;
    struct share *shares;
    char *name;
    int number; /* -1 while it waits */
    bool noted;
    struct step *next;
};

static struct hosts hosts;
static struct step *steps;
static int notes, next_number;

void open_ledger(struct hosts job_hosts, int notes_fd, int first_number) {
    hosts = job_hosts;
    notes = notes_fd;
    next_number = first_number;
}

static void note(struct buffer *line) {
    send(notes, line->bytes, line->length, MSG_NOSIGNAL);
    discard(line);
}

/* "start NUMBER MILLIS TASKS CPUS HOSTS NAME", with the hosts as ranges of their places among the job's. */
static void note_start(struct step *step) {
    static size_t bytes;
    struct buffer ranges = {0}, line = {0};
    int cpus = 0;
    for (int i = 0; i < hosts.count; i++) {
        cpus += step->shares[i].cpus;
        if (!step->shares[i].tasks) continue;
        if (i == 0 || !step->shares[i - 1].tasks) append_text(&ranges, "%s%d", ranges.length ? "," : "", i);
        if (i == hosts.count - 1 || !step->shares[i + 1].tasks) append_text(&ranges, "-%d", i);
    }
    step->noted = step->number < MOST_NOTED && ranges.length < LONGEST_HOST_LIST && bytes < MOST_NOTED_BYTES;
    if (step->noted) {
        append_text(&line, "start %d %lld %d %d %s %.64s", step->number, millis(CLOCK_REALTIME), step->request.tasks, cpus,
                    ranges.bytes, step->name);
        bytes += line.length;
        note(&line);
    }
    discard(&ranges);
}

static bool try_to_start(struct step *step) {
    if (!place(&step->request, &hosts, step->shares)) return false;
    step->number = next_number++;
    note_start(step);
    struct buffer grant = {0};
    ADD_FIELD(&grant, "step=%d", step->number);
    for (int i = 0; i < hosts.count; i++) {
        if (!step->shares[i].tasks) continue;
        ADD_FIELD(&grant, "host=%s %d %llu", hosts.at[i].name, step->shares[i].tasks, (unsigned long long)step->shares[i].gpus);
        ADD_FIELD(&grant, "contact=%s", hosts.at[i].contact);
    }
    send_fields(step->srun, GRANTED, &grant);
    return true;
}

static void forget(struct step *step) {
    free(step->request.allowed);
    free(step->request.required);
    free(step->shares);
    free(step->name);
    free(step);
}

/* The link to that srun's step, or the end of the list. */
static struct step **find(const struct channel *srun) {
    struct step **link = &steps;
    while (*link && (*link)->srun != srun) link = &(*link)->next;
    return link;
}

void reserve_step(struct channel *srun, const struct buffer *fields) {
    struct step *step = zeroed(1, sizeof *step), **end = find(srun);
    *step = (struct step){srun, .shares = zeroed(hosts.count, sizeof *step->shares), .number = -1};
    step->name = text("%s", VALUE(fields, "job-name") ?: "srun");
    char *refusal = *end ? text("It has a step already.") : read_request(fields, &hosts, &step->request);
    if (refusal) {
        send_message(srun, REFUSED, refusal, strlen(refusal));
        free(refusal);
        forget(step);
        return;
    }
    *end = step;
    if (!try_to_start(step)) send_message(srun, WAITING, NULL, 0);
}

/* With no outcome its srun has vanished, and each host kills the tasks. */
void end_step(struct channel *srun, const struct buffer *outcome) {
    struct step **link = find(srun), *step = *link;
    if (!step) return;
    *link = step->next;
    if (step->noted) {
        struct buffer line = {0}, none = {0};
        append_text(&line, "end %d %lld %lld %lld %lld", step->number, millis(CLOCK_REALTIME),
                    outcome ? number(outcome, "status") : SIGKILL, number(outcome ?: &none, "micros"), number(outcome ?: &none, "kib"));
        note(&line);
    }
    if (step->number >= 0) {
        give_back(&hosts, &step->request, step->shares);
        for (struct step *other = steps; other; other = other->next) {
            if (other->number < 0) try_to_start(other);
        }
    }
    forget(step);
}

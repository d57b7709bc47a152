#include "placement.h"

#include "../clock.h"

/* How many of the step's tasks the host has room for. */
static int room_on(const struct request *request, const struct host *host, bool when_idle) {
    bool all = when_idle || request->overlaps;
    int gpus = host->gpus - (all ? 0 : __builtin_popcountll(host->busy_gpus));
    int room = request->overcommits ? request->tasks : (host->cpus - (all ? 0 : host->busy_cpus)) / request->cpus_a_task;
    if (request->gpus_a_task) room = least(room, gpus / request->gpus_a_task);
    return gpus < request->gpus_a_host ? 0 : least(room, request->tasks_a_host);
}

/* One at a time to each chosen host: up to the job's own count of tasks there, and then up to its room. */
static int deal(const struct hosts *hosts, const int *room, struct share *shares, int left, bool beyond_the_jobs) {
    for (int before = 0; left > 0 && left != before;) {
        before = left;
        for (int i = 0; i < hosts->count && left > 0; i++) {
            if (!shares[i].tasks || shares[i].tasks >= least(room[i], beyond_the_jobs ? INT_MAX : hosts->at[i].tasks)) continue;
            shares[i].tasks++;
            left--;
        }
    }
    return left;
}

/* Takes the hosts with the most room, so that steps which run side by side spread. */
static bool divide(const struct request *request, const struct hosts *hosts, bool when_idle, struct share *shares) {
    int room[hosts->count], chosen = 0;
    for (int i = 0; i < hosts->count; i++) {
        shares[i] = (struct share){0};
        room[i] = request->allowed[i] ? room_on(request, &hosts->at[i], when_idle) : 0;
        if (request->required[i] && room[i] == 0) return false;
        chosen += shares[i].tasks = request->required[i];
    }
    if (chosen > request->most_hosts) return false;
    for (; chosen < request->most_hosts; chosen++) {
        int best = -1;
        for (int i = 0; i < hosts->count; i++) {
            if (!shares[i].tasks && room[i] > (best < 0 ? 0 : room[best])) best = i;
        }
        if (best < 0) break;
        shares[best].tasks = 1;
    }
    int left = deal(hosts, room, shares, request->tasks - chosen, false);
    return chosen >= request->least_hosts && deal(hosts, room, shares, left, true) == 0;
}

/* Gives the number of hosts that are allowed, or a refusal. */
static char *allow_hosts(const struct buffer *fields, const struct hosts *hosts, struct request *request, int *count) {
    bool *allowed = request->allowed;
    const char *named = VALUE(fields, "nodelist");
    char *unknown = named ? mark_hosts(hosts, named, allowed) : NULL;
    if (unknown) return text("The job has no host %s. Name its own, which are in SLURM_JOB_NODELIST.", unknown);
    /* If the step is to have more hosts than it names, it has those and any others. */
    int named_count = 0;
    for (int i = 0; i < hosts->count; i++) named_count += allowed[i];
    if (named_count < number(fields, "nodes")) {
        memcpy(request->required, allowed, hosts->count * sizeof(bool));
        named = NULL;
    }
    bool excluded[hosts->count];
    memset(excluded, 0, sizeof excluded);
    EACH_VALUE(list, fields, "exclude") free(mark_hosts(hosts, list, excluded));
    long long slot = VALUE(fields, "slot") ? number(fields, "slot") : -1, first = 0;
    for (int i = 0; i < hosts->count; first += hosts->at[i++].tasks) {
        bool has_slot = slot < 0 || (slot >= first && slot < first + hosts->at[i].tasks);
        allowed[i] = (allowed[i] || !named) && !excluded[i] && has_slot && i >= number(fields, "relative");
        *count += allowed[i];
    }
    return NULL;
}

/* Gives a refusal if the job could not run the step even with nothing else running. */
char *read_request(const struct buffer *fields, const struct hosts *hosts, struct request *request) {
    *request = (struct request){.allowed = zeroed(hosts->count, sizeof(bool)), .required = zeroed(hosts->count, sizeof(bool))};
    int allowed = 0, all_tasks = 0;
    char *refusal = allow_hosts(fields, hosts, request, &allowed);
    if (refusal) return refusal;
    for (int i = 0; i < hosts->count; i++) all_tasks += request->allowed[i] ? hosts->at[i].tasks : 0;

    int asked = number(fields, "nodes"), each = number(fields, "ntasks-per-node");
    int most = least(allowed, asked ? number(fields, "most-nodes") : allowed);
    if (asked > allowed || allowed == 0) {
        return text("The step needs %d of the job's hosts, and may use %d. Ask for more with sbatch --nodes.", asked ?: 1, allowed);
    }
    request->tasks = number(fields, "ntasks") ?: VALUE(fields, "each-slot") ? all_tasks : most * (each ?: 1);
    request->most_hosts = least(most, request->tasks);
    request->least_hosts = least(request->most_hosts, asked ?: VALUE(fields, "nodelist") ? allowed : 1);
    request->tasks_a_host = each ?: request->tasks;
    request->cpus_a_task = number(fields, "cpus-per-task") ?: 1;
    request->gpus_a_task = number(fields, "gpus-per-task");
    request->gpus_a_host = number(fields, "gpus-per-node") ?: (number(fields, "gpus") + request->most_hosts - 1) / request->most_hosts;
    request->overcommits = VALUE(fields, "overcommit");
    request->overlaps = request->overcommits || VALUE(fields, "overlap");
    struct share shares[hosts->count];
    return divide(request, hosts, true, shares)
               ? NULL
               : text("More processors requested than permitted: the job lacks the CPUs or the GPUs for %d tasks on %d hosts. "
                      "Give srun a smaller --ntasks, or the job more.", request->tasks, request->most_hosts);
}

/* False if it must wait for other steps. */
bool place(const struct request *request, struct hosts *hosts, struct share *shares) {
    if (!divide(request, hosts, false, shares)) return false;
    for (int i = 0; i < hosts->count; i++) {
        struct host *host = &hosts->at[i];
        shares[i].cpus = least(host->cpus, (long long)shares[i].tasks * request->cpus_a_task);
        int wanted = !shares[i].tasks ? 0 : request->gpus_a_task ? shares[i].tasks * request->gpus_a_task : request->gpus_a_host;
        for (int gpu = 0; gpu < host->gpus && wanted > 0; gpu++) {
            if (host->busy_gpus >> gpu & 1 && !request->overlaps) continue;
            shares[i].gpus |= 1ULL << gpu;
            wanted--;
        }
        if (request->overlaps) continue;
        host->busy_cpus += shares[i].cpus;
        host->busy_gpus |= shares[i].gpus;
    }
    return true;
}

void give_back(struct hosts *hosts, const struct request *request, const struct share *shares) {
    for (int i = 0; i < hosts->count && !request->overlaps; i++) {
        hosts->at[i].busy_cpus -= shares[i].cpus;
        hosts->at[i].busy_gpus &= ~shares[i].gpus;
    }
}

/* A PMIx server for one step's tasks on this host. The library calls from a thread of its own, which hands each call on. */
#include "pmi.h"

#include "../tree.h"
#include "streams.h"
#include "task.h"

#include <pmix.h>
#include <pmix_server.h>
#include <poll.h>

struct call {
    enum { CONNECTED, ABORTED, FENCED } kind;
    int status;
    struct buffer data;
    pmix_modex_cbfunc_t resume;
    void *argument;
};

static int calls[2] = {-1, -1};
static struct buffer fences; /* the calls that wait for the other hosts, the oldest first */
static pmix_nspace_t name;
static char *directory;

static void hand_on(struct call call) {
    write_all(calls[1], (char *)&call, sizeof call);
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

static pmix_status_t connected(const pmix_proc_t *task, void *object, pmix_op_cbfunc_t done, void *argument) {
    hand_on((struct call){.kind = CONNECTED});
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t aborted(const pmix_proc_t *task, void *object, int status, const char words[], pmix_proc_t tasks[],
                             size_t count, pmix_op_cbfunc_t done, void *argument) {
    hand_on((struct call){.kind = ABORTED, .status = status});
    /* The task would exit on the answer, and is about to be killed. */
    return PMIX_SUCCESS;
}

static pmix_status_t fenced(const pmix_proc_t tasks[], size_t count, const pmix_info_t settings[], size_t setting_count,
                            char *data, size_t length, pmix_modex_cbfunc_t resume, void *argument) {
    if (count != (size_t)step.size && (count != 1 || tasks[0].rank != PMIX_RANK_WILDCARD)) return PMIX_ERR_NOT_SUPPORTED;
    hand_on((struct call){FENCED, 0, copy_of(&(struct buffer){.bytes = data, .length = length}), resume, argument});
    return PMIX_SUCCESS;
}

static void add(struct buffer *list, const char *key, const void *value, pmix_data_type_t type) {
    pmix_info_t info;
    PMIX_INFO_CONSTRUCT(&info);
    PMIX_INFO_LOAD(&info, key, value, type);
    append(list, &info, sizeof info);
}

#define INFOS(list) (pmix_info_t *)(list).bytes, (list).length / sizeof(pmix_info_t)

static bool succeeded(pmix_status_t status) {
    return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t describe_step(void) {
    struct buffer hosts = {0}, ranks = {0}, peers = {0}, facts = {0};
    for (struct step_host *host = step.hosts; host < step.hosts + step.host_count; host++) {
        append_text(&hosts, "%s%s", host == step.hosts ? "" : ",", host->name);
        for (int i = 0; i < host->tasks; i++) {
            append_text(&ranks, "%s%d", i ? "," : host == step.hosts ? "" : ";", host->first_rank + i);
            if (host == step.here) append_text(&peers, "%s%d", i ? "," : "", host->first_rank + i);
        }
    }
    char *host_map, *rank_map;
    if (PMIx_generate_regex(hosts.bytes, &host_map) || PMIx_generate_ppn(ranks.bytes, &rank_map)) return PMIX_ERROR;
    add(&facts, PMIX_JOBID, name, PMIX_STRING);
    add(&facts, PMIX_UNIV_SIZE, &step.size, PMIX_UINT32);
    add(&facts, PMIX_JOB_SIZE, &step.size, PMIX_UINT32);
    add(&facts, PMIX_MAX_PROCS, &step.size, PMIX_UINT32);
    add(&facts, PMIX_JOB_NUM_APPS, &(uint32_t){1}, PMIX_UINT32);
    add(&facts, PMIX_APPNUM, &(uint32_t){0}, PMIX_UINT32);
    add(&facts, PMIX_LOCAL_SIZE, &step.here->tasks, PMIX_UINT32);
    add(&facts, PMIX_LOCAL_PEERS, peers.bytes, PMIX_STRING);
    add(&facts, PMIX_LOCALLDR, &step.here->first_rank, PMIX_PROC_RANK);
    add(&facts, PMIX_NODE_MAP, host_map, PMIX_REGEX);
    add(&facts, PMIX_PROC_MAP, rank_map, PMIX_REGEX);
    add(&facts, PMIX_TMPDIR, directory, PMIX_STRING);
    return PMIx_server_register_nspace(name, step.here->tasks, INFOS(facts), NULL, NULL);
}

/* The library listens on loopback and believes a caller's word for its uid, so the step's name is made a secret. */
bool start_pmix(void) {
    static pmix_server_module_t server = {.client_connected = connected, .abort = aborted, .fence_nb = fenced};
    if (ORDER("no-mpi")) return true;
    snprintf(name, sizeof name, "drover.%s", ORDER("secret"));
    directory = text("%s/.drover-pmix-XXXXXX", own_directory());
    struct buffer settings = {0};
    pmix_status_t status = !mkdtemp(directory) || pipe2(calls, O_CLOEXEC) ? PMIX_ERR_OUT_OF_RESOURCE : PMIX_SUCCESS;
    add(&settings, PMIX_SERVER_TMPDIR, directory, PMIX_STRING);
    add(&settings, PMIX_SYSTEM_TMPDIR, directory, PMIX_STRING);
    add(&settings, PMIX_HOSTNAME, step.here->name, PMIX_STRING);
    /* The one store that every version of the library can read. */
    setenv("PMIX_MCA_gds", "hash", true);
    if (succeeded(status)) status = PMIx_server_init(&server, INFOS(settings));
    if (succeeded(status)) status = describe_step();
    if (succeeded(status)) return true;
    complain(text("cannot start PMIx in %s: %s. If the program uses no MPI, give --mpi=none.", own_directory(),
                  PMIx_Error_string(status)));
    return false;
}

/* Gives the variables by which that task finds this server. */
char **admit_to_pmix(int rank) {
    pmix_proc_t task;
    char **variables = NULL;
    PMIX_LOAD_PROCID(&task, name, rank);
    if (directory && !(succeeded(PMIx_server_register_client(&task, getuid(), getgid(), NULL, NULL, NULL)) &&
                       succeeded(PMIx_server_setup_fork(&task, &variables)))) {
        complain(text("PMIx refuses task %d", rank));
        send_number(step.srun, ABORT, 1);
    }
    return variables;
}

static void take_call(void *unused) {
    struct call call;
    if (read(calls[0], &call, sizeof call) != sizeof call) return;
    step.uses_mpi = true;
    if (call.kind == ABORTED) send_number(step.srun, ABORT, call.status);
    if (call.kind != FENCED) return;
    send_fields(step.srun, PMIX_FENCE, &call.data);
    append(&fences, &call, sizeof call);
}

void attend_pmix(void) {
    when_ready(calls[0], POLLIN, take_call, NULL);
}

void end_fence(const struct buffer *data) {
    struct call call;
    if (fences.length < sizeof call) return;
    memcpy(&call, fences.bytes, sizeof call);
    consume(&fences, sizeof call);
    char *kept = copy_of(data).bytes;
    call.resume(PMIX_SUCCESS, kept, data->length, call.argument, free, kept);
}

void stop_pmix(void) {
    if (directory) remove_tree(directory);
}

#include "order.h"

#include "hosts.h"
#include "options.h"
#include "paths.h"

#include <libgen.h>
#include <regex.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/random.h>

static void add_count(struct buffer *request, const char *name, const char *otherwise) {
    const char *value = OPTION(name) ?: otherwise;
    if (value) ADD_FIELD(request, "%s=%d", name, count_of(text("--%s", name), value, strcmp(name, "relative") != 0));
}

/* From "2", "a100:2", "gpu" or "none". A step cannot choose by type. */
static int gpus_of(const char *name) {
    const char *value = OPTION(name), *last = value && strrchr(value, ':') ? strrchr(value, ':') + 1 : value;
    return !value || !strcasecmp(value, "none") ? 0 : strspn(last, "0123456789") == strlen(last) ? count_of(name, last, 0) : 1;
}

/* For the whole job, the allocation that srun has just made has its size. */
struct buffer step_request(char **command, bool whole_job) {
    struct buffer request = {0};
    bool inherits = !OPTION("each-slot");
    ADD_FIELD(&request, "job-name=%s", OPTION("job-name") ?: basename(text("%s", *command)));
    add_count(&request, "ntasks", inherits && !OPTION("ntasks-per-node") ? getenv("SLURM_NTASKS") : NULL);
    add_count(&request, "ntasks-per-node", NULL);
    add_count(&request, "cpus-per-task", inherits ? getenv("SRUN_CPUS_PER_TASK") ?: getenv("SLURM_CPUS_PER_TASK") : NULL);
    add_count(&request, "relative", NULL);
    if (OPTION("nodes") && !whole_job) {
        char *most = text("%s", OPTION("nodes")), *fewest = strsep(&most, "-");
        ADD_FIELD(&request, "nodes=%d", count_of("--nodes", fewest, 1));
        ADD_FIELD(&request, "most-nodes=%d", count_of("--nodes", most ?: fewest, atoi(fewest)));
    }
    ADD_FIELD(&request, "gpus-per-task=%d", gpus_of("gpus-per-task"));
    ADD_FIELD(&request, "gpus-per-node=%d", gpus_of("gpus-per-node") ?: gpus_of("gres"));
    ADD_FIELD(&request, "gpus=%d", gpus_of("gpus"));
    if (OPTION("nodelist") && !whole_job) ADD_FIELD(&request, "nodelist=%s", OPTION("nodelist"));
    if (OPTION("exclude")) ADD_FIELD(&request, "exclude=%s", OPTION("exclude"));
    if (OPTION("slot")) ADD_FIELD(&request, "slot=%s", OPTION("slot"));
    if (!inherits && !OPTION("ntasks-per-node")) ADD_FIELD(&request, "each-slot=");
    if (OPTION("overcommit")) ADD_FIELD(&request, "overcommit=");
    /* A shell takes no CPUs, or the steps that are typed into it would wait for it. */
    if (OPTION("overlap") || OPTION("oversubscribe") || OPTION("pty")) ADD_FIELD(&request, "overlap=");
    return request;
}

/* Minutes, M:S, H:M:S, D-H, D-H:M or D-H:M:S. 0 for none. */
long long step_limit_millis(void) {
    const char *limit = OPTION("time"), *dash = limit ? strchr(limit, '-') : NULL;
    if (!limit || dash == limit || !strcasecmp(limit, "unlimited") || !strcasecmp(limit, "infinite")) return 0;
    regex_t form;
    regcomp(&form, "^([0-9]{1,6}-)?[0-9]{1,9}(:[0-9]{1,9}){0,2}$|^[0-9]{1,6}-$", REG_EXTENDED | REG_NOSUB);
    if (regexec(&form, limit, 0, NULL, 0)) {
        refuse("--time cannot be '%s'. Write minutes, or a time like 1:30:00 or 2-12:00.", limit);
    }
    unsigned parts[3] = {0};
    int found = sscanf(dash ? dash + 1 : limit, "%u:%u:%u", parts, parts + 1, parts + 2);
    long long seconds = dash || found == 3 ? parts[0] * 3600LL + parts[1] * 60LL + parts[2] : parts[0] * 60LL + parts[1];
    return 1000 * (seconds + (dash ? atoi(limit) * 86400LL : 0));
}

static bool starts(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

/* Takes the list's next item, without the quotes that let a value hold a comma. */
static char *next_item(char **list) {
    if (!*list) return NULL;
    char *item = *list, *to = item, *at = item;
    for (char quote = 0; *at && (quote || *at != ','); at++) {
        bool opens = !quote && strchr("\"'", *at) && (to == item || to[-1] == '=') && strchr(at + 1, *at);
        if (opens || *at == quote) {
            quote = opens ? *at : 0;
        } else {
            *to++ = *at;
        }
    }
    *list = *at ? at + 1 : NULL;
    *to = 0;
    return item;
}

static void add_environment(struct buffer *order) {
    const char *exported = OPTION("export") ?: "ALL";
    char *list = text("%s", exported);
    bool all = false;
    for (char *rest = text("%s", exported), *item; (item = next_item(&rest));) all |= !strcasecmp(item, "ALL");
    /* The job's own TMPDIR differs from host to host. One that the script has chosen is passed on. */
    bool own_tmp = getenv("TMPDIR") && starts(getenv(STEP_FILE) ?: "", text("%s/.drover-", getenv("TMPDIR")));
    for (char **variable = environ; *variable; variable++) {
        bool of_outer_step = starts(*variable, "PMI_") || starts(*variable, "PMIX_");
        bool passed = all ? (!of_outer_step || starts(*variable, "PMIX_MCA_")) && !(own_tmp && starts(*variable, "TMPDIR="))
                          : starts(*variable, "SLURM_");
        if (passed) ADD_FIELD(order, "env=%s", *variable);
    }
    for (char *item; (item = next_item(&list));) {
        if (strchr(item, '=')) {
            ADD_FIELD(order, "env=%s", item);
        } else if (getenv(item)) {
            ADD_FIELD(order, "env=%s=%s", item, getenv(item));
        }
    }
    if (OPTION("cpus-per-task")) ADD_FIELD(order, "env=SLURM_CPUS_PER_TASK=%s", OPTION("cpus-per-task"));
    if (!all) ADD_FIELD(order, "bare=");
}

void add_window(struct buffer *fields) {
    struct winsize window = {0};
    ioctl(STDIN_FILENO, TIOCGWINSZ, &window);
    ADD_FIELD(fields, "rows=%d", window.ws_row);
    ADD_FIELD(fields, "columns=%d", window.ws_col);
}

static void add_streams(struct buffer *order) {
    const char *input = OPTION("input"), *output = OPTION("output"), *errors = OPTION("error") ?: output;
    const char *mode = OPTION("open-mode") ?: getenv("SLURM_OPEN_MODE") ?: "truncate";
    if (*mode != 'a' && *mode != 't') refuse("--open-mode cannot be '%s'. Give append or truncate.", mode);
    if (*mode == 'a') ADD_FIELD(order, "append=");
    if (output && differs_by_task(output)) ADD_FIELD(order, "stdout=%s", output);
    if (errors && differs_by_task(errors)) ADD_FIELD(order, "stderr=%s", errors);
    if (input && differs_by_task(input)) ADD_FIELD(order, "stdin=%s", input);
    if (input && strspn(input, "0123456789") == strlen(input)) {
        ADD_FIELD(order, "reader=%s", input);
    } else if (input && (!strcasecmp(input, "none") || differs_by_task(input))) {
        ADD_FIELD(order, "reader=-1");
    } else if (input && strcasecmp(input, "all")) {
        ADD_FIELD(order, "input-file=%s", input);
    }
    if (OPTION("label")) ADD_FIELD(order, "label=");
    if (OPTION("unbuffered")) ADD_FIELD(order, "unbuffered=");
    if (OPTION("pty")) ADD_FIELD(order, "pty=");
    add_window(order);
}

struct buffer step_order(char **command) {
    static const int LIMITS[] = {RLIMIT_STACK, RLIMIT_MEMLOCK, RLIMIT_NOFILE, RLIMIT_CORE};
    struct buffer order = {0};
    char *here = get_current_dir_name();
    const char *there = OPTION("chdir"), *mpi = OPTION("mpi") ?: getenv("SLURM_MPI_TYPE") ?: "pmix";
    if (!here) refuse("The current directory has been deleted. Change to another one.");
    ADD_FIELD(&order, "chdir=%s", !there ? here : *there == '/' ? there : text("%s/%s", here, there));
    if (!strcmp(mpi, "list")) exit(puts("MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix") < 0);
    if (!*command) refuse("There is no program to run. Name one.");
    if (strcmp(mpi, "none") && strcmp(mpi, "pmi2") && strcmp(mpi, "pmix") && !starts(mpi, "pmix_v")) {
        refuse("--mpi cannot be '%s'. Leave it out, or give none, pmi2 or pmix.", mpi);
    }
    if (!strcmp(mpi, "none")) ADD_FIELD(&order, "no-mpi=");
    if (OPTION("each-slot")) ADD_FIELD(&order, "pbs=");
    const char *binding = OPTION("cpu-bind") ?: OPTION("cpu_bind") ?: getenv("SLURM_CPU_BIND") ?: "";
    if (strstr(binding, "no")) ADD_FIELD(&order, "unbound=");
    if (OPTION("slot")) ADD_FIELD(&order, "slot=%s", OPTION("slot"));
    ADD_FIELD(&order, "gpus-per-task=%d", gpus_of("gpus-per-task"));

    unsigned long long secret[2];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret) refuse("The kernel gives no random numbers: %m.");
    ADD_FIELD(&order, "secret=%016llx%016llx", secret[0], secret[1]);
    mode_t mask = umask(0);
    umask(mask);
    ADD_FIELD(&order, "umask=%d", mask);
    for (size_t i = 0; i < sizeof LIMITS / sizeof *LIMITS; i++) {
        struct rlimit limit;
        if (!getrlimit(LIMITS[i], &limit)) ADD_FIELD(&order, "limit=%d %llu", LIMITS[i], (unsigned long long)limit.rlim_cur);
    }
    add_streams(&order);
    for (char **word = command; *word; word++) ADD_FIELD(&order, "arg=%s", *word);
    add_environment(&order);
    return order;
}

/* srun, salloc and pbsdsh, and the server that starts their tasks in a job's slots. docs/steps.md says how they fit together. */
#include "allocation.h"

#include "hosts.h"
#include "options.h"
#include "order.h"
#include "server.h"
#include "srun.h"

#include <libgen.h>

static const char *contact_in(const char *host_line) {
    struct hosts hosts = parse_hosts(text("%s", host_line));
    if (hosts.count == 0) refuse("That job was not submitted through Slurm's or Torque's commands, so it has no steps.");
    return hosts.at[0].contact;
}

static const char *own_first_host(void) {
    struct hosts hosts = read_hosts();
    if (hosts.count == 0) refuse("Cannot read the job's file of hosts, %s. The job has ended, or has removed it.", getenv(STEP_FILE));
    return hosts.at[0].contact;
}

static void add_word(struct buffer *words, char *word) {
    append(words, &word, sizeof word);
}

static int srun(int count, char **words) {
    struct buffer asked = {0};
    char **command = read_slurm_options(count, words, &asked);
    const char *named = OPTION("jobid"), *first_host;
    /* Bad options are refused before anything is asked for. */
    step_order(command);
    step_request(command, false);
    step_limit_millis();
    if (OPTION("container") && (named || getenv(STEP_FILE))) {
        refuse("A step runs in its job's container. Give --container to sbatch or salloc.");
    }
    if (getenv(STEP_FILE) && (!named || !strcmp(named, getenv("SLURM_JOB_ID") ?: ""))) {
        first_host = own_first_host();
    } else if (named) {
        discard(&asked);
        add_word(&asked, text("--jobid=%s", named));
        first_host = contact_in(ask_cluster(&asked));
    } else {
        if (!OPTION("job-name")) add_word(&asked, text("--job-name=%s", basename(text("%s", *command))));
        first_host = contact_in(ask_cluster(&asked));
        struct channel *allocation = use_allocation(first_host);
        int status = run_step(first_host, step_request(command, true), step_order(command), step_limit_millis());
        release_allocation(allocation, status);
        return status;
    }
    return run_step(first_host, step_request(command, false), step_order(command), step_limit_millis());
}

static int salloc(int count, char **words) {
    struct buffer asked = {0};
    char **command = read_slurm_options(count, words, &asked), *shell[] = {getenv("SHELL") ?: "/bin/sh", NULL};
    if (!OPTION("job-name")) add_word(&asked, text("--job-name=%s", *command ? basename(text("%s", *command)) : "interactive"));
    char *host_line = ask_cluster(&asked);
    struct channel *allocation = use_allocation(contact_in(host_line));
    if (!OPTION("quiet")) fprintf(stderr, "salloc: Granted job allocation %s\n", getenv("SLURM_JOB_ID"));
    if (OPTION("chdir") && chdir(OPTION("chdir"))) refuse("Cannot enter %s: %m.", OPTION("chdir"));
    int status = run_in_allocation(allocation, host_line, *command ? command : shell);
    if (!OPTION("quiet") && !allocation->closed) fprintf(stderr, "salloc: Relinquishing job allocation %s\n", getenv("SLURM_JOB_ID"));
    release_allocation(allocation, status);
    return status;
}

static int pbsdsh(int count, char **words) {
    char **command = read_pbsdsh_options(count, words);
    if (!getenv(STEP_FILE)) refuse("This is not inside a job. Run it from a script that qsub has submitted.");
    struct buffer order = step_order(command);
    return run_step(own_first_host(), step_request(command, false), order, 0);
}

int main(int count, char **words) {
    /* A closed stream's number must not go to a connection. */
    for (int fd = 0; fd < 3; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) return 1;
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    program = basename(text("%s", words[0]));
    if (!strcmp(program, "srun")) return srun(count, words);
    if (!strcmp(program, "salloc")) return salloc(count, words);
    if (!strcmp(program, "pbsdsh")) return pbsdsh(count, words);
    if (count == 3 && !strcmp(words[1], "serve")) serve_steps(atoi(words[2]));
    if (count == 2 && !strcmp(words[1], "keep")) keep_allocation();
    die("drover-step is run as srun, salloc or pbsdsh.");
}

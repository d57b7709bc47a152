#include "allocation.h"

#include "hosts.h"
#include "options.h"

#include <libgen.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { USER_PATIENCE_MILLIS = 120000, ABANDONED = 128 + SIGHUP };

static int wait_for(pid_t child) {
    int status;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {}
    return exit_code_of(status);
}

/*
 * Has the CLI do the part that needs the servers, so that no JVM stays. The arguments are pointers to words.
 * Sets the job's variables, and gives the line that describes its first host.
 */
char *ask_cluster(struct buffer *arguments) {
    struct buffer command = {0}, said = {0};
    char *launcher = text("%s/../bin/drover", dirname(realpath("/proc/self/exe", NULL) ?: text(".")));
    append(&command, (const char *[]){launcher, "--allocate", program}, 3 * sizeof(char *));
    append(&command, arguments->bytes, arguments->length);
    append(&command, &(char *){NULL}, sizeof(char *));
    int pair[2];
    pid_t parent = getpid(), child = pipe2(pair, O_CLOEXEC) ? -1 : fork();
    if (child < 0) refuse("Cannot start a process: %m.");
    if (child == 0) {
        /* It cancels the job on TERM. */
        if (prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != parent) _exit(1);
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(pair[1], STDOUT_FILENO);
        execv(launcher, (char **)command.bytes);
        refuse("Cannot run %s: %m.", launcher);
    }
    close(pair[1]);
    for (ssize_t got; (got = read(pair[0], reserve(&said, PIPE_BUF), PIPE_BUF)) > 0;) said.length += got;
    close(pair[0]);
    if (wait_for(child) || !VALUE(&said, "host")) _exit(1);
    EACH_VALUE(name, &said, "unset") unsetenv(name);
    EACH_VALUE(variable, &said, "env") putenv(variable);
    return VALUE(&said, "host");
}

static void hear_nothing(struct channel *from, enum message type, const struct buffer *message) {
    (void)from, (void)type, (void)message;
}

static void send_now(struct channel *channel) {
    while (channel->out.length > 0 && !channel->closed) {
        attend(channel);
        await_turn(NEVER);
    }
}

/* The job ends when this connection does. */
struct channel *use_allocation(const char *first_host) {
    struct channel *allocation = dial(first_host, hear_nothing, NULL);
    send_message(allocation, USING, NULL, 0);
    send_now(allocation);
    if (allocation->closed) refuse("The first host of job %s does not answer. Check its firewall.", getenv("SLURM_JOB_ID"));
    return allocation;
}

void release_allocation(struct channel *allocation, int status) {
    send_number(allocation, RELEASE, status);
    send_now(allocation);
}

static void pass_hang_up(void *signals) {
    for (int got; (got = next_signal(((int *)signals)[0]));) {
        if (got == SIGHUP || got == SIGTERM) kill(((int *)signals)[1], SIGHUP);
    }
}

/* salloc's command, which runs here. It learns of the job's first host from a file, as the job's own script would. */
int run_in_allocation(struct channel *allocation, const char *host_line, char **command) {
    char *file = text("%s/drover-salloc-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    int fd = mkostemp(file, O_CLOEXEC);
    if (fd < 0 || dprintf(fd, "%s\n", host_line) < 0 || close(fd)) refuse("Cannot write %s: %m.", file);
    setenv(STEP_FILE, file, true);
    sigset_t taken, usual;
    sigfillset(&taken);
    sigdelset(&taken, SIGTSTP);
    sigprocmask(SIG_BLOCK, NULL, &usual);
    int signals = take_signals(&taken);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGPIPE, SIG_DFL);
        sigprocmask(SIG_SETMASK, &usual, NULL);
        execvp(*command, command);
        refuse("Cannot run %s: %m.", *command);
    }
    siginfo_t end = {0};
    for (bool told = false; child > 0 && !waitid(P_PID, child, &end, WEXITED | WNOHANG | WNOWAIT) && !end.si_pid;) {
        if (allocation->closed && !told) {
            fprintf(stderr, "salloc: Job allocation %s has been revoked.\n", getenv("SLURM_JOB_ID"));
            kill(child, SIGHUP);
            told = true;
        }
        attend(allocation);
        when_ready(signals, POLLIN, pass_hang_up, (int[]){signals, child});
        await_turn(NEVER);
    }
    unlink(file);
    if (child < 0) refuse("Cannot start a process: %m.");
    return wait_for(child);
}

static void hear_of_user(struct channel *from, enum message type, const struct buffer *message) {
    if (type == RELEASE) _exit(number(message, "value"));
    if (type == USING) *(long long *)from->owner = NEVER;
}

/* The program of an allocation's job. */
void keep_allocation(void) {
    struct hosts hosts = read_hosts();
    if (hosts.count == 0) die("drover-step keep is the program of a job that srun or salloc has asked for.");
    long long patience = now() + USER_PATIENCE_MILLIS;
    struct channel *server = dial(hosts.at[0].contact, hear_of_user, &patience);
    send_message(server, KEEPING, NULL, 0);
    while (!server->closed && now() < patience) {
        attend(server);
        await_turn(patience);
    }
    _exit(ABANDONED);
}

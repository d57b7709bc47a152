/* From the fork to the job's first instruction. */
#include "start.h"

#include "cgroups.h"
#include "container.h"
#include "eventlog.h"
#include "events.h"
#include "execute.h"
#include "log.h"
#include "owner.h"
#include "record.h"
#include "relay.h"
#include "sessions.h"
#include "steps.h"
#include "transfer.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>

#define NO_TMPDIR "cannot make a job's TMPDIR"

/* Or any user could have a host set aside, by a full quota or a tiny memory limit. */
static bool is_owners_limit(int error) {
    return error == EDQUOT || error == ENOMEM;
}

static _Noreturn void blame_host(const char *fault, const char *failure) {
    give_up(NOT_SET_UP, is_owners_limit(errno) ? "" : fault, failure);
}

/* Both streams append, so they may name the same file. */
enum { OUTPUT_FLAGS = O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC };

static int open_output(const char *path) {
    int fd = open(path, OUTPUT_FLAGS | (field("append") ? 0 : O_TRUNC), 0666);
    if (fd < 0) fail_at(path, "write output to");
    return fd;
}

static bool make_tmp_dir(void) {
    return mkdir(field("tmpDir"), 0700) == 0;
}

/* For a prologue to find. The owner makes it, since root may have no rights on a shared file system. */
bool make_tmp_dir_early(void) {
    pid_t maker = fork();
    if (maker == 0) _exit(!become_owner() && make_tmp_dir() ? 0 : errno);
    int status;
    if (maker > 0 && waitpid(maker, &status, 0) == maker) {
        if (status == 0) return true;
        errno = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
    }
    bool owners = maker > 0 && (is_owners_limit(errno) || errno == EINTR);
    return host_managed(owners ? "" : NO_TMPDIR, text("cannot make TMPDIR %s: %m", field("tmpDir")));
}

/*
 * What a job left in /dev/shm would keep memory that the ledger gives to others. This one goes with the supervisor.
 * An agent that may not mount, as one that is not root, leaves the job the machine's.
 */
void make_shared_memory_private(void) {
    if (field("privateShm") && !unshare(CLONE_NEWNS) && !mount(NULL, "/dev/shm", NULL, MS_SLAVE, NULL)) {
        mount("tmpfs", "/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, NULL);
    }
}

static void write_file(const char *path, const char *content, mode_t mode) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0 || !write_all(fd, content, strlen(content)) || close(fd)) {
        blame_host("cannot write a job's script", text("cannot write %s: %m", path));
    }
}

/* The node file comes after the inputs, since its time tells them from the outputs. */
static void make_files(int inputs) {
    if (!field("prologue") && !make_tmp_dir()) blame_host(NO_TMPDIR, text("cannot make TMPDIR %s: %m", field("tmpDir")));
    char *failure = inputs < 0 ? NULL : unpack_inputs(inputs);
    if (failure) fail(NOT_SET_UP, failure);
    EACH_FIELD(nodes, "nodeFile") write_file(nodes, field("nodes"), 0600);
    EACH_FIELD(hosts, "stepFile") write_file(hosts, step_hosts(), 0600);
    EACH_FIELD(script, "script") write_file(field("scriptFile"), script, 0700);
    EACH_FIELD(file, "file") {
        const char *content = strchr(file, '\n') + 1;
        write_file(strndup(file, strcspn(file, "\n")), content, strncmp(content, "#!", 2) ? 0600 : 0700);
    }
}

static void open_input(const char *path) {
    int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) fail_at(path, "read input from");
    dup2(fd, STDIN_FILENO);
}

static char **job_arguments(void) {
    size_t count = 0;
    EACH_FIELD(argument, "arg") count++;
    char **arguments = resize(NULL, (count + 1) * sizeof *arguments), **next = arguments;
    EACH_FIELD(argument, "arg") *next++ = (char *)argument;
    *next = NULL;
    return arguments;
}

static _Noreturn void become_job(void) {
    /* Held until now, so that the job is in its cgroups by the time a killed supervisor is seen to be gone. */
    close(CONTROL_FD);
    close(EVENTS_FD);
    setsid();
    reset_signals();
    umask(022);

    int output = log_input();
    int listener = field("interactive") ? listen_for_session("job") : -1;
    if (field("interactive") && listener < 0) blame_host(CANNOT_RECORD, text("cannot make its session's socket: %m"));
    const char *archive = field("inputArchive");
    int inputs = archive ? open(archive, O_RDONLY | O_CLOEXEC) : -1;
    if (archive && inputs < 0) blame_host(CANNOT_RECORD, text("cannot open its input files: %m"));
    if (!open_cached_image()) blame_host("cannot write to its cache of containers", text("cannot keep its image: %m"));
    char *failure = become_owner();
    if (failure) blame_host("cannot take on the account of a job's owner", failure);

    make_files(inputs);
    enter_work_dir();
    if ((failure = prepare_image())) fail(NOT_SET_UP, failure);
    take_umask();
    EACH_FIELD(input, "stdin") open_input(input);
    if (field("stdout")) output = open_output(stream_path("stdout"));
    dup2(output, STDOUT_FILENO);
    dup2(field("stderr") ? open_output(stream_path("stderr")) : output, STDERR_FILENO);
    log_start();
    write_all(failure_pipe[1], READY, strlen(READY));
    if (listener >= 0) relay(listener, job_arguments(), true);
    execute(job_arguments());
}

/*
 * Returns at once, since opening a user's file can hang. The descriptor then gives READY if the job is set up, and any
 * failure. It reaches its end when the program has been executed, or the process has died.
 */
pid_t start_job(int *failure_fd, char **failure) {
    pid_t pid = pipe2(failure_pipe, O_CLOEXEC) ? -1 : fork_into_cgroups(failure);
    if (pid == 0) {
        if (*failure) blame_host("cannot put a job in its cgroups", *failure);
        become_job();
    }
    if (pid < 0) {
        *failure = text("cannot start a process: %m");
        return 0;
    }
    close(failure_pipe[1]);
    *failure_fd = failure_pipe[0];
    return pid;
}

/* From the fork to the job's first instruction. */
#include "supervise.h"

#include <sys/syscall.h>

static int failure_pipe[2];

static _Noreturn void fail(int status, const char *failure) {
    write_all(failure_pipe[1], failure, strlen(failure));
    _exit(status);
}

static void reset_signals(void) {
    /* The C library refuses to touch its own two signals, which its posix_spawn leaves ignored. */
    static const unsigned long default_action[8];
    for (int number = 1; number < NSIG; number++) syscall(SYS_rt_sigaction, number, default_action, NULL, (NSIG - 1) / 8);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Both streams append, so they may name the same file. */
static int open_output(const char *path, mode_t mode) {
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_NOCTTY | O_CLOEXEC, mode);
    if (fd < 0) fail(NOT_SET_UP, text("cannot write output to %s: %m", path));
    return fd;
}

static void make_files(void) {
    if (mkdir(field("tmpDir"), 0700)) fail(NOT_SET_UP, text("cannot make TMPDIR %s: %m", field("tmpDir")));
    const char *script = field("script"), *path = field("scriptFile");
    if (script) {
        int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
        if (fd < 0 || !write_all(fd, script, strlen(script)) || close(fd)) {
            fail(NOT_SET_UP, text("cannot write the script to %s: %m", path));
        }
    }
}

static _Noreturn void execute(void) {
    clearenv();
    setenv("HOME", owner_home(), true);
    EACH_FIELD(variable, "env") putenv((char *)variable);

    size_t count = 0;
    EACH_FIELD(argument, "arg") count++;
    char **arguments = resize(NULL, (count + 1) * sizeof *arguments), **next = arguments;
    EACH_FIELD(argument, "arg") *next++ = (char *)argument;
    *next = NULL;

    execvp(arguments[0], arguments);
    int error = errno;
    /* execvp says EACCES for a missing program too, if the owner may not search some directory on the PATH. */
    bool missing = error == ENOENT || error == ENOTDIR;
    if (error == EACCES && !strchr(arguments[0], '/')) {
        missing = true;
        for (char *rest = text("%s", getenv("PATH")), *directory; (directory = strsep(&rest, ":"));) {
            if (access(text("%s/%s", *directory ? directory : ".", arguments[0]), F_OK) == 0) missing = false;
        }
    }
    if (!missing) fail(NOT_EXECUTABLE, text("cannot execute %s: %s", arguments[0], strerror(error)));
    bool exists = strchr(arguments[0], '/') && access(arguments[0], F_OK) == 0;
    fail(NOT_FOUND, text(exists ? "the interpreter of %s was not found" : "program not found: %s", arguments[0]));
}

static _Noreturn void become_job(void) {
    /* Held until now, so that the job is in its cgroups by the time a killed supervisor is seen to be gone. */
    close(CONTROL_FD);
    close(EVENTS_FD);
    setsid();
    reset_signals();
    umask(022);

    int output = -1;
    if (field("log")) {
        output = open_output(field("log"), 0600);
        /* Or the job could not open /dev/stdout. */
        if (!give_to_owner(output)) fail(NOT_SET_UP, text("cannot give the log to %s: %m", field("owner")));
    }
    char *failure = become_owner();
    if (failure) fail(NOT_SET_UP, failure);

    const char *directory = field("workDir") ? field("workDir") : owner_home();
    if (chdir(directory)) fail(NOT_SET_UP, text("cannot enter the working directory %s: %m", directory));
    if (field("stdout")) output = open_output(field("stdout"), 0666);
    dup2(output, STDOUT_FILENO);
    dup2(field("stderr") ? open_output(field("stderr"), 0666) : output, STDERR_FILENO);
    make_files();
    execute();
}

/*
 * Returns at once, since opening a user's file can hang. The descriptor then gives the failure, or reaches its end
 * with nothing to say when the program has been executed.
 */
pid_t start_job(int *failure_fd, char **failure) {
    pid_t pid = pipe2(failure_pipe, O_CLOEXEC) ? -1 : fork_into_cgroups(failure);
    if (pid == 0) {
        if (*failure) fail(NOT_SET_UP, *failure);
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

#include "execute.h"

#include "missing.h"
#include "owner.h"
#include "record.h"

#include <sys/resource.h>
#include <sys/syscall.h>

int failure_pipe[2];
const char *session_term;
static bool in_session;

/* Tells the supervisor the host's fault, which may be empty, then a NUL, and the failure. */
_Noreturn void give_up(int status, const char *fault, const char *failure) {
    failure = shortened(failure);
    if (in_session) {
        dprintf(STDERR_FILENO, "drover: %s\n", failure);
        _exit(status);
    }
    char *both = text("%s%c%s", fault, 0, failure);
    write_all(failure_pipe[1], both, strlen(fault) + 1 + strlen(failure));
    _exit(status);
}

_Noreturn void fail(int status, const char *failure) {
    give_up(status, "", failure);
}

/* For a path that errno says could not be used. */
_Noreturn void fail_at(const char *path, const char *what) {
    const char *failure = text("cannot %s %s: %s", what, path, strerror(errno));
    give_up(NOT_SET_UP, fault_of_path(path), failure);
}

void reset_signals(void) {
    /* The C library refuses to touch its own two signals, which its posix_spawn leaves ignored. */
    static const unsigned long default_action[8];
    for (int number = 1; number < NSIG; number++) syscall(SYS_rt_sigaction, number, default_action, NULL, (NSIG - 1) / 8);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void take_umask(void) {
    EACH_FIELD(mask, "umask") umask(strtol(mask, NULL, 8));
}

/* The submitter's soft limit, within the agent's hard one. -1 is none. */
static void take_limit(const char *name, int resource) {
    struct rlimit limit;
    if (!field(name) || getrlimit(resource, &limit)) return;
    rlim_t wanted = atoll(field(name));
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    setrlimit(resource, &limit);
}

void take_environment(void) {
    clearenv();
    setenv("HOME", owner_home(), true);
    if (in_session) setenv("SHELL", owner_shell(), true);
    EACH_FIELD(variable, "env") putenv((char *)variable);
    if (session_term) setenv("TERM", session_term, true);
}

_Noreturn void execute(char **arguments) {
    take_limit("stackBytes", RLIMIT_STACK);
    take_limit("lockedMemoryBytes", RLIMIT_MEMLOCK);
    take_limit("openFiles", RLIMIT_NOFILE);
    take_limit("coreBytes", RLIMIT_CORE);
    take_environment();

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
    errno = error;
    const char *fault = !exists && strchr(arguments[0], '/') ? fault_of_path(arguments[0]) : "";
    give_up(NOT_FOUND, fault, text(exists ? "the interpreter of %s was not found" : "program not found: %s", arguments[0]));
}

void enter_work_dir(void) {
    const char *directory = field("workDir") ? field("workDir") : owner_home();
    if (chdir(directory)) fail_at(directory, "enter the working directory");
}

/* A failure goes to the session's own stderr. */
void execute_in_session(char **arguments) {
    in_session = true;
    take_umask();
    reset_signals();
    enter_work_dir();
    execute(arguments);
}

#include "events.h"

#include "clock.h"
#include "log.h"
#include "missing.h"
#include "record.h"

#include <poll.h>
#include <sys/signalfd.h>

static const char *job;
static int signal_fd;
static bool term_taken;

/* Every signal is blocked from here on. False if a child's death and TERM cannot be waited for. */
bool open_events(const char *name) {
    job = name;
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(FENCED_SIGNAL, SIG_DFL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    return signal_fd >= 0;
}

bool is_pending(int number) {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, number);
}

bool got_term(void) {
    return term_taken || is_pending(SIGTERM);
}

/* Sleeps until the deadline, a child's death, TERM or input on either descriptor, and says whether the first has any. */
bool await_event(int fd, int other_fd, long long deadline) {
    struct pollfd sources[] = {{fd, POLLIN, 0}, {other_fd, POLLIN, 0}, {signal_fd, POLLIN, 0}, {log_source(), POLLIN, 0}};
    long long wait_millis = least(deadline - now(), INT_MAX);
    poll(sources, 4, wait_millis < 0 ? 0 : (int)wait_millis);
    if (sources[3].revents) copy_log();
    struct signalfd_siginfo got;
    while (sources[2].revents && read(signal_fd, &got, sizeof got) > 0) term_taken |= got.ssi_signo == SIGTERM;
    return sources[0].revents;
}

/* True if there is no failure. Else notes it for the job's owner, and the host's fault, if any, for all to read. */
bool host_managed(const char *fault, const char *failure) {
    if (failure && (*fault == *LACKS || *fault == *MAY_LACK)) {
        note("%s=%s", *fault == *LACKS ? "lacks" : "mayLack", fault + 1);
    } else if (failure && *fault) {
        note("hostFault=%s", fault);
    }
    if (failure) note("failure=%s", failure);
    return !failure;
}

/* An agent that misses this is not listening, and reads the record when it comes back. */
void tell_agent(void) {
    record_flush();
    dprintf(EVENTS_FD, "changed %s\n", job);
}

/* For a supervisor. The launcher holds its lock for as long as the agent runs. */
bool agent_is_running(void) {
    struct flock whole = {.l_type = F_WRLCK};
    int lock = open("launcher.lock", O_WRONLY | O_CLOEXEC);
    bool held = lock >= 0 && fcntl(lock, F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
    close(lock);
    return held;
}

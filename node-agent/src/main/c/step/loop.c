#include "loop.h"

#include <poll.h>
#include <sys/signalfd.h>

static struct pollfd *sources;
static struct {
    handler *handle;
    void *subject;
} *handlers;
static size_t count, room;

/* For the next turn only. The subject must last until that is over. */
void when_ready(int fd, short events, handler *handle, void *subject) {
    if (fd < 0) return;
    if (count == room) {
        room = 2 * room + 16;
        sources = resize(sources, room * sizeof *sources);
        handlers = resize(handlers, room * sizeof *handlers);
    }
    sources[count] = (struct pollfd){fd, events, 0};
    handlers[count].handle = handle;
    handlers[count++].subject = subject;
}

void await_turn(long long deadline) {
    long long wait_millis = least(deadline - now(), INT_MAX);
    size_t waited_for = count;
    count = 0;
    if (poll(sources, waited_for, wait_millis < 0 ? 0 : (int)wait_millis) <= 0) return;
    for (size_t i = 0; i < waited_for; i++) {
        if (sources[i].revents) handlers[i].handle(handlers[i].subject);
    }
}

/* They are read from the descriptor from now on. */
int take_signals(const sigset_t *signals) {
    sigprocmask(SIG_BLOCK, signals, NULL);
    return signalfd(-1, signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* 0 if there is none. */
int next_signal(int fd) {
    struct signalfd_siginfo got;
    return read(fd, &got, sizeof got) > 0 ? (int)got.ssi_signo : 0;
}

/* Each host takes a descriptor, and each task four. */
void open_many_files(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

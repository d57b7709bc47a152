#include "steps.h"

#include "cgroups.h"
#include "clock.h"
#include "events.h"
#include "execute.h"
#include "owner.h"
#include "record.h"

#include <netdb.h>
#include <sys/socket.h>

/* The step server is its owner's process, so what it can have noted is bounded here too. */
enum { MOST_STARTS = 10, MOST_NOTES = 2000, MOST_NOTED_BYTES = 256 << 10, REPORT_MILLIS = 1000, BACKLOG = 4096 };

static int listener = -1, notes = -1, starts, steps_seen;
static pid_t server;
static char *contact;
static bool has_news;

char *listen_for_steps(void) {
    if (!field("stepFile")) return NULL;
    struct addrinfo *found, numeric = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    if (getaddrinfo(field("stepAddress"), "0", &numeric, &found)) return text("%s is no address", field("stepAddress"));
    char port[NI_MAXSERV];
    listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, found->ai_addr, found->ai_addrlen) || listen(listener, BACKLOG) ||
        getsockname(listener, found->ai_addr, &found->ai_addrlen) ||
        getnameinfo(found->ai_addr, found->ai_addrlen, NULL, 0, port, sizeof port, NI_NUMERICSERV)) {
        return text("cannot listen for its steps on %s: %m", field("stepAddress"));
    }
    contact = text("%s %s %s", field("stepAddress"), port, field("stepKey"));
    /* For the job's first host, which starts last. */
    if (field("keeper")) note("stepContact=%s", contact);
    return NULL;
}

/* This host's line comes first. */
const char *step_hosts(void) {
    return text("%s %s\n%s", field("stepHost"), contact, field("otherStepHosts") ?: "");
}

/* What to wait for. */
int steps_source(bool may_start) {
    return notes >= 0 ? notes : may_start && !server ? listener : -1;
}

static _Noreturn void become_server(int own_notes) {
    enum { LISTENER = 3, NOTES = 4, CLEAR_OF_THOSE = 10 };
    int moved_listener = fcntl(listener, F_DUPFD_CLOEXEC, CLEAR_OF_THOSE);
    int moved_notes = fcntl(own_notes, F_DUPFD_CLOEXEC, CLEAR_OF_THOSE);
    setsid();
    if (dup2(moved_listener, LISTENER) < 0 || dup2(moved_notes, NOTES) < 0 || become_owner()) _exit(NOT_SET_UP);
    reset_signals();
    execute((char *[]){(char *)field("stepProgram"), "serve", text("%d", steps_seen), NULL});
}

static void start_server(void) {
    int pair[2];
    char *failure = NULL;
    if (++starts > MOST_STARTS || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair)) {
        close(listener);
        listener = -1;
        return;
    }
    pid_t pid = fork_into_cgroups(&failure);
    if (pid == 0) {
        failure_pipe[1] = -1;
        if (failure) _exit(NOT_SET_UP);
        become_server(pair[1]);
    }
    close(pair[1]);
    notes = pair[0];
    server = pid < 0 ? 0 : pid;
}

/* False once there is nothing to read. */
static bool take_note(void) {
    static size_t count, bytes;
    char line[PIPE_BUF];
    ssize_t got = recv(notes, line, sizeof line - 1, MSG_DONTWAIT);
    if (got <= 0) {
        if (got < 0 && errno == EAGAIN) return false;
        close(notes);
        notes = -1;
        return false;
    }
    line[got] = 0;
    if (++count > MOST_NOTES || (bytes += got) > MOST_NOTED_BYTES) return true;
    note("step=%s", line);
    steps_seen += *line == 's';
    has_news = true;
    return true;
}

void attend_steps(void) {
    if (notes >= 0) {
        take_note();
    } else {
        start_server();
    }
}

/* Tells the agent of new notes, though not of each by itself. Gives when to call again. */
long long report_steps(void) {
    static long long next_at;
    if (has_news && now() >= next_at) {
        tell_agent();
        has_news = false;
        next_at = now() + REPORT_MILLIS;
    }
    return has_news ? next_at : LLONG_MAX;
}

/* 0 unless it runs. */
pid_t step_server(void) {
    return server;
}

void forget_step_server(pid_t reaped) {
    if (reaped == server) server = 0;
}

void close_steps(void) {
    if (listener >= 0) close(listener);
    for (int reads = 0; notes >= 0 && reads < MOST_NOTES && take_note(); reads++) {}
}

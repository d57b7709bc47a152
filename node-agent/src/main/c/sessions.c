/* The supervisor's part in sessions: it starts each one's relay in the job's slot, at the socket sessions/JOB_NAME. */
#include "sessions.h"

#include "cgroups.h"
#include "execute.h"
#include "owner.h"
#include "record.h"
#include "relay.h"

#include <glob.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { MOST_SESSIONS = 64, BACKLOG = 8 };

static struct {
    pid_t relay;
    char *socket;
} sessions[MOST_SESSIONS];

static char *path_of(const char *name) {
    return text("sessions/%s-%s_%s", field("job"), field("attempt"), name);
}

/* Fails if the session exists, so a repeated order starts nothing. */
int listen_for_session(const char *name) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char *path = path_of(name);
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    free(path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, BACKLOG) == 0) return fd;
    if (fd >= 0) close(fd);
    return -1;
}

/* The request holds the terminal's TERM, or nothing, and then the command's words, each ended by a NUL. */
static _Noreturn void become_relay(int listener, char *request, size_t length) {
    setsid();
    umask(022);
    if (become_owner()) _exit(NOT_SET_UP);
    char **arguments = resize(NULL, (length + 1) * sizeof *arguments), **next = arguments;
    for (char *word = request + strlen(request) + 1; word < request + length; word += strlen(word) + 1) *next++ = word;
    *next = NULL;
    if (*request) session_term = request;
    relay(listener, arguments, *request);
}

/* The agent waits until its request is gone, and then knows by the socket whether the session began. */
void start_session(const char *name, bool allowed) {
    char *socket = path_of(name), *file = text("%s.start", socket), *failure = NULL;
    size_t length, free_at = 0;
    char *request = read_file(file, &length);
    while (free_at < MOST_SESSIONS && sessions[free_at].relay) free_at++;
    int listener = allowed && request && free_at < MOST_SESSIONS ? listen_for_session(name) : -1;
    if (listener >= 0) {
        pid_t pid = fork_into_cgroups(&failure);
        if (pid == 0 && failure) _exit(NOT_SET_UP);
        if (pid == 0) become_relay(listener, request, length);
        close(listener);
        if (pid < 0) {
            unlink(socket);
        } else {
            sessions[free_at].relay = pid;
            sessions[free_at].socket = text("%s", socket);
        }
    }
    unlink(file);
    free(request);
    free(file);
    free(socket);
}

bool is_relay(pid_t pid) {
    for (size_t i = 0; i < MOST_SESSIONS; i++) {
        if (sessions[i].relay == pid) return true;
    }
    return false;
}

void forget_session(pid_t reaped) {
    for (size_t i = 0; i < MOST_SESSIONS; i++) {
        if (sessions[i].relay != reaped) continue;
        unlink(sessions[i].socket);
        free(sessions[i].socket);
        sessions[i].relay = 0;
    }
}

void remove_sessions(void) {
    glob_t found;
    if (glob(path_of("*"), GLOB_NOSORT, NULL, &found)) return;
    for (size_t i = 0; i < found.gl_pathc; i++) unlink(found.gl_pathv[i]);
}

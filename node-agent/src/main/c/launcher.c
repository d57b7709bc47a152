/*
 * The agent's one child. It forks the supervisors, which is far cheaper than a JVM's spawn, and watches them all, so
 * the agent needs no thread for a job. It keeps nothing, and exits when the agent does.
 *
 * A supervisor holds the FIFO control/NAME open for as long as it lives. That carries its orders, and shows whether it
 * is alive to any later launcher, with no pid to go stale.
 *
 * In:  supervise NAME | watch NAME | tell NAME ORDER
 * Out: ready 1 | changed NAME | gone NAME
 */
#include "launcher.h"

#include "events.h"
#include "supervisor.h"

#include <poll.h>

enum { AGENT, EVENTS, FIRST_JOB };

static struct pollfd *sources;
static char **names;
static size_t count;

static void add_source(int fd, short events, const char *name) {
    sources = resize(sources, (count + 1) * sizeof *sources);
    names = resize(names, (count + 1) * sizeof *names);
    sources[count] = (struct pollfd){fd, events, 0};
    names[count++] = text("%s", name);
}

static int control_of(const char *name) {
    for (size_t i = FIRST_JOB; i < count; i++) {
        if (!strcmp(names[i], name)) return sources[i].fd;
    }
    return -1;
}

static void gone(const char *name) {
    char *path = text("control/%s", name);
    unlink(path);
    free(path);
    printf("gone %s\n", name);
}

/* Opening a FIFO this way fails unless it has a reader, and poll reports an error once the reader has gone. */
static bool watch(const char *name, const char *path) {
    if (control_of(name) >= 0) return true;
    int fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno != ENXIO && errno != ENOENT) die("drover-supervise: cannot open %s: %m", path);
    if (fd >= 0) add_source(fd, 0, name);
    return fd >= 0;
}

static _Noreturn void become_supervisor(const char *name, int control) {
    int events = sources[EVENTS].fd, nothing = open("/dev/null", O_RDWR);
    if (nothing < 0) _exit(1);
    for (int fd = 0; fd <= STDERR_FILENO; fd++) dup2(nothing, fd);
    close(nothing);
    for (size_t i = FIRST_JOB; i < count; i++) close(sources[i].fd);
    /* The lock and the events were the first two opened, so this replaces the one and leaves the other. */
    if (events != EVENTS_FD || dup3(control, CONTROL_FD, O_CLOEXEC) < 0) _exit(1);
    close(control);
    supervise(name);
}

static bool start_supervisor(const char *name, const char *path) {
    mkfifo(path, 0600);
    int control = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    pid_t pid = control < 0 ? -1 : fork();
    if (pid == 0) become_supervisor(name, control);
    if (pid < 0) fprintf(stderr, "drover-supervise: cannot start the supervisor of %s: %m\n", name);
    if (control >= 0) close(control);
    return pid > 0 && watch(name, path);
}

static void obey(char *line) {
    const char *verb = strsep(&line, " "), *name = strsep(&line, " ");
    if (!name) die("drover-supervise: '%s' names no job", verb);
    char *path = text("control/%s", name);
    if (!strcmp(verb, "tell")) {
        if (control_of(name) >= 0) dprintf(control_of(name), "%s\n", line);
    } else if (watch(name, path)) {
        printf("changed %s\n", name);
    } else if (strcmp(verb, "supervise") || !start_supervisor(name, path)) {
        gone(name);
    }
    free(path);
}

static void read_agent(void) {
    static char lines[PIPE_BUF];
    static size_t used;
    ssize_t got = read(STDIN_FILENO, lines + used, sizeof lines - used);
    if (got <= 0) _exit(0);
    used += got;
    char *line = lines;
    for (char *end; (end = memchr(line, '\n', lines + used - line)); line = end + 1) {
        *end = 0;
        obey(line);
    }
    used -= line - lines;
    memmove(lines, line, used);
}

static void relay_events(void) {
    char lines[PIPE_BUF];
    for (ssize_t got; (got = read(sources[EVENTS].fd, lines, sizeof lines)) > 0;) fwrite(lines, 1, got, stdout);
}

void serve(void) {
    setsid();
    signal(SIGCHLD, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    close(CONTROL_FD);
    close(EVENTS_FD);
    /* A killed agent's launcher may still be forking. Once it is gone, a job with no supervisor will not get one. */
    struct flock whole = {.l_type = F_WRLCK};
    int lock = open("launcher.lock", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0 || fcntl(lock, F_SETLKW, &whole)) die("drover-supervise: cannot lock launcher.lock: %m");
    mkfifo("events", 0600);
    int events = open("events", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (events < 0) die("drover-supervise: cannot open events: %m");
    add_source(STDIN_FILENO, POLLIN, "");
    add_source(events, POLLIN, "");

    puts("ready 1");
    while (fflush(stdout) == 0) {
        if (poll(sources, count, -1) < 0) continue;
        if (sources[EVENTS].revents) relay_events();
        for (size_t i = count; i-- > FIRST_JOB;) {
            if (!sources[i].revents) continue;
            close(sources[i].fd);
            gone(names[i]);
            free(names[i]);
            sources[i] = sources[--count];
            names[i] = names[count];
        }
        if (sources[AGENT].revents) read_agent();
    }
    _exit(0);
}

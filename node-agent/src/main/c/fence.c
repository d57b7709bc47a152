/*
 * The host's fence. It stops the holders of a lockspace that was not renewed in time, whatever has become of the agent.
 * Once it has started it touches no file, so no storage can stall it. Its state is what the agent has told it, in lines
 * of words parted by tabs, and all of them may be said again: that is how a replacement learns it.
 *
 * In:  join SPACE GENERATION DEADLINE W | renew SPACE GENERATION DEADLINE | guard SPACE GENERATION HOLDER FIELD...
 *      evict SPACE HOLDER | fail SPACE | leave SPACE | watchdog DEVICE
 * Out: drover-fence 1, and then for each line one of: ok | live DEADLINE WATCHDOG | failed | busy
 *      Unasked, whenever a holder has been seen to be gone: gone
 */
#include "fence.h"

#include "cgroups.h"
#include "clock.h"
#include "evictor.h"
#include "watchdog.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>

enum { FEED_MILLIS = 500, MARGIN_MILLIS = 1000, FIRST_CALL_MILLIS = 20000, LONGEST_LINE = 65536 };

struct holder {
    struct holder *next;
    char *name, *fields;
    pid_t evictor;
    bool unwanted;
};

struct space {
    struct space *next;
    char *name;
    long long generation, deadline, watchdog_millis, kill_at;
    bool failed;
    struct holder *holders;
};

static struct space *spaces;
static int agent = -1;
static char lines[LONGEST_LINE];
static size_t used;

static void hang_up(void) {
    close(agent);
    agent = -1;
    used = 0;
}

/* Frees the line. It never waits: an agent that does not read is cut off, and calls again. */
static void say(char *line) {
    if (agent >= 0 && !write_all(agent, line, strlen(line))) hang_up();
    free(line);
}

static struct space **find_space(const char *name) {
    struct space **at = &spaces;
    while (*at && strcmp((*at)->name, name)) at = &(*at)->next;
    return at;
}

static struct holder **find_holder(struct space *space, const char *name) {
    struct holder **at = &space->holders;
    while (*at && strcmp((*at)->name, name)) at = &(*at)->next;
    return at;
}

static void dismiss_evictor(struct holder *holder) {
    if (holder->evictor > 0) kill(holder->evictor, SIGKILL);
    holder->evictor = 0;
}

static void drop_holder(struct holder **at) {
    struct holder *holder = *at;
    *at = holder->next;
    free(holder->name);
    free(holder->fields);
    free(holder);
    say(text("gone\n"));
}

static void expire(struct space *space) {
    if (space->failed || boot_millis() < space->deadline) return;
    space->failed = true;
    space->kill_at = space->deadline + space->watchdog_millis * 2 / 3;
}

static void tend_watchdog(void) {
    long long shortest = LLONG_MAX, reset_by = LLONG_MAX;
    for (struct space *space = spaces; space; space = space->next) {
        if (space->holders || !space->failed) shortest = least(shortest, space->watchdog_millis);
        if (space->holders) reset_by = least(reset_by, space->deadline + space->watchdog_millis - MARGIN_MILLIS);
    }
    if (shortest == LLONG_MAX) {
        disarm_watchdog();
    } else {
        feed_watchdog(shortest / 1000, reset_by);
    }
}

static char *standing(struct space *space) {
    return !space || space->failed ? text("failed\n") : text("live\t%lld\t%s\n", space->deadline, watchdog_state());
}

static bool leave(struct space **at) {
    struct space *space = *at;
    if (!space) return true;
    if (space->holders) return false;
    *at = space->next;
    free(space->name);
    free(space);
    return true;
}

static void fail(struct space *space) {
    if (space->failed && space->kill_at == 0) return;
    space->failed = true;
    space->kill_at = 0;
    for (struct holder *holder = space->holders; holder; holder = holder->next) dismiss_evictor(holder);
}

/* One that comes after the failure is taken only to be evicted. */
static void guard(struct space *space, const char *name, const char *fields) {
    struct holder **at = find_holder(space, name);
    if (!*at) {
        *at = resize(NULL, sizeof **at);
        **at = (struct holder){.name = text("%s", name)};
    } else if (!strcmp((*at)->fields, fields)) {
        return;
    }
    dismiss_evictor(*at);
    free((*at)->fields);
    (*at)->fields = text("%s", fields);
}

static const char *word(char **rest) {
    return *rest ? strsep(rest, "\t") : "";
}

static char *obey(char *rest) {
    const char *verb = word(&rest), *name = word(&rest);
    if (!strcmp(verb, "watchdog")) {
        choose_watchdog(name);
        tend_watchdog();
        return text("ok\n");
    }
    struct space **at = find_space(name);
    if (*at) expire(*at);
    if (!strcmp(verb, "leave")) return text(leave(at) ? "ok\n" : "busy\n");
    if (!strcmp(verb, "evict")) {
        struct holder *holder = *at ? *find_holder(*at, word(&rest)) : NULL;
        if (holder) holder->unwanted = true;
        return text(holder ? "busy\n" : "ok\n");
    }
    if (!strcmp(verb, "fail")) {
        if (*at) fail(*at);
        return text("ok\n");
    }
    long long generation = atoll(word(&rest));
    struct space *space = *at && (*at)->generation == generation ? *at : NULL;
    if (!strcmp(verb, "join") && !space) {
        if (!leave(at)) return text("busy\n");
        space = resize(NULL, sizeof *space);
        *space = (struct space){.next = spaces, .name = text("%s", name), .generation = generation};
        space->deadline = atoll(word(&rest));
        space->watchdog_millis = 1000 * atoll(word(&rest));
        expire(spaces = space);
        tend_watchdog();
    } else if (!strcmp(verb, "renew") && space && !space->failed) {
        long long deadline = atoll(word(&rest));
        if (deadline > space->deadline) space->deadline = deadline;
    } else if (!strcmp(verb, "guard") && space) {
        const char *holder = word(&rest);
        guard(space, holder, rest ? rest : "");
    }
    return standing(space);
}

static void read_agent(void) {
    ssize_t got = read(agent, lines + used, sizeof lines - used);
    if (got < 0 && errno == EAGAIN) return;
    if (got <= 0) {
        hang_up();
        return;
    }
    used += got;
    char *line = lines;
    for (char *end; agent >= 0 && (end = memchr(line, '\n', lines + used - line)); line = end + 1) {
        *end = 0;
        say(obey(line));
    }
    if (agent >= 0) memmove(lines, line, used -= line - lines);
}

/* An evictor that was killed has proved nothing, and is replaced. */
static void reap(void) {
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (struct space *space = spaces; space; space = space->next) {
            struct holder **at = &space->holders;
            while (*at && (*at)->evictor != pid) at = &(*at)->next;
            if (*at) (*at)->evictor = 0;
            if (*at && status == 0) drop_holder(at);
        }
    }
}

/* Returns when to look again, or never if there is nothing to fence. */
static long long enforce(void) {
    long long next = LLONG_MAX;
    for (struct space *space = spaces; space; space = space->next) {
        expire(space);
        if (!space->failed) next = least(next, space->deadline);
        for (struct holder *holder = space->holders; holder; holder = holder->next) {
            if (!space->failed && !holder->unwanted) continue;
            if (holder->evictor <= 0) holder->evictor = evict(holder->fields, space->failed ? space->kill_at : 0);
            next = least(next, boot_millis() + FEED_MILLIS);
        }
    }
    return next;
}

/* Prints the pid of the host's one fence, and returns only in that. */
static int take_office(void) {
    struct flock whole = {.l_type = F_WRLCK};
    int lock = open("fence.pid", O_WRONLY | O_CREAT, 0600);
    if (lock < 0) die("cannot open fence.pid: %m");
    while (fcntl(lock, F_SETLK, &whole)) {
        struct flock held = whole;
        if ((errno != EAGAIN && errno != EACCES) || fcntl(lock, F_GETLK, &held)) die("cannot lock fence.pid: %m");
        if (held.l_type != F_UNLCK) _exit(dprintf(STDOUT_FILENO, "%d\n", held.l_pid) < 0);
    }
    /* Only people read it, so a full disk is no reason to go without a fence. */
    if (ftruncate(lock, 0) == 0) dprintf(lock, "%d\n", getpid());
    struct sockaddr_un address = {AF_UNIX, "fence.sock"};
    unlink(address.sun_path);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 4)) {
        die("cannot listen at fence.sock: %m");
    }
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++) dup2(nothing, fd);
    close(nothing);
    return listener;
}

/* As far as this account may: a host that is short of memory or CPU is when a fence is needed. */
static void harden(void) {
    put("/proc/self/oom_score_adj", "-1000");
    setpriority(PRIO_PROCESS, 0, -20);
    mlockall(MCL_CURRENT);
}

void fence(void) {
    setsid();
    umask(077);
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    int children = signalfd(-1, &signals, SFD_NONBLOCK), timer = timerfd_create(CLOCK_BOOTTIME, 0);
    if (children < 0 || timer < 0) die("cannot make a timer: %m");
    prctl(PR_SET_NAME, "drover-fence");
    int listener = take_office();
    harden();

    for (long long awaited_until = boot_millis() + FIRST_CALL_MILLIS;;) {
        long long next = enforce();
        tend_watchdog();
        bool idle = next == LLONG_MAX && agent < 0 && !watchdog_is_open();
        if (watchdog_is_chosen()) next = least(next, boot_millis() + FEED_MILLIS);
        if (idle && boot_millis() >= awaited_until) _exit(0);
        if (idle) next = least(next, awaited_until);

        struct itimerspec alarm = {0};
        if (next != LLONG_MAX) alarm.it_value = (struct timespec){next / 1000, next % 1000 * 1000000};
        timerfd_settime(timer, TFD_TIMER_ABSTIME, &alarm, NULL);
        struct pollfd sources[] = {{agent, POLLIN, 0}, {listener, POLLIN, 0}, {children, POLLIN, 0}, {timer, POLLIN, 0}};
        poll(sources, 4, -1);

        struct signalfd_siginfo ignored;
        while (read(children, &ignored, sizeof ignored) > 0) {}
        reap();
        if (sources[0].revents && agent >= 0) read_agent();
        int caller = sources[1].revents ? accept4(listener, NULL, NULL, SOCK_NONBLOCK) : -1;
        if (caller >= 0) {
            hang_up();
            agent = caller;
            awaited_until = 0;
            say(text("drover-fence\t1\n"));
        }
    }
}

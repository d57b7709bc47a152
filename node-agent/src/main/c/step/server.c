/*
 * A job's step server on one host. The supervisor starts it, as the job's owner and in its slot, when the first caller comes.
 * It forks a runner for each step's tasks here. On the job's first host it also keeps the ledger of steps.
 */
#include "server.h"

#include "ledger.h"
#include "runner.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { LISTENER = 3, NOTES = 4, MOST_STRANGERS = 128, STRANGER_MILLIS = 2000, ABANDONED = 128 + SIGHUP };

struct caller {
    struct channel *channel;
    long long since;
    enum { OTHER, USER, KEEPER } role;
    struct caller *next;
};

static struct caller *callers; /* the newest first */
static const char *key;
static int signals, runners, released = -1;
static bool leaving, in_use;

static void receive(struct channel *from, enum message type, const struct buffer *message) {
    struct caller *caller = from->owner;
    if (type == RESERVE) {
        reserve_step(from, message);
    } else if (type == STEP_ENDED) {
        end_step(from, message);
        send_message(from, NOTED, NULL, 0);
    } else if (type == USING || type == KEEPING) {
        caller->role = type == USING ? USER : KEEPER;
        in_use |= type == USING;
    } else if (type == RELEASE) {
        released = number(message, "value");
    }
    from->paused = type == LAUNCH;
}

static void take_caller(void *unused) {
    (void)unused;
    int fd = accept4(LISTENER, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0 && (errno == EMFILE || errno == ENFILE)) usleep(100000);
    if (fd < 0) return;
    struct caller *caller = zeroed(1, sizeof *caller);
    *caller = (struct caller){answer(fd, key, receive, caller), now(), OTHER, callers};
    callers = caller;
}

static void notice_signals(void *unused) {
    (void)unused;
    for (int got; (got = next_signal(signals));) {
        if (got != SIGTERM || leaving) continue;
        leaving = true;
        /* The job is being stopped here first, and each srun tells its other hosts. */
        for (struct caller *caller = callers; caller; caller = caller->next) {
            if (caller->role == OTHER) send_number(caller->channel, SIGNAL, SIGTERM);
        }
    }
    while (waitpid(-1, NULL, WNOHANG) > 0) runners--;
}

static void start_runner(struct channel *srun) {
    pid_t pid = fork();
    if (pid == 0) {
        for (struct caller *other = callers; other; other = other->next) {
            if (other->channel != srun) close(other->channel->fd);
        }
        close(LISTENER);
        close(NOTES);
        close(signals);
        run_tasks(srun);
    }
    runners += pid > 0;
}

/* An allocation's job ends with the status that its user gives, or when that user has vanished. */
static void tell_keeper(struct caller *keeper) {
    static bool told_of_use;
    if (released >= 0) {
        send_number(keeper->channel, RELEASE, released);
        keeper->role = OTHER;
    } else if (in_use && !told_of_use) {
        send_message(keeper->channel, USING, NULL, 0);
        told_of_use = true;
    }
}

static void sweep(void) {
    for (struct caller **link = &callers, *caller; (caller = *link);) {
        struct channel *channel = caller->channel;
        if (channel->paused) start_runner(channel);
        if (!channel->closed && !channel->paused && !(leaving && (caller->role == USER || !is_trusted(channel)))) {
            link = &caller->next;
            continue;
        }
        if (caller->role == USER && released < 0 && !leaving) released = ABANDONED;
        end_step(channel, NULL);
        *link = caller->next;
        drop_channel(channel);
        free(caller);
    }
}

/* Anyone can connect, so those that have yet to show the key are few, and the oldest makes way. Gives when to look again. */
static long long attend_all(void) {
    int strangers = 0;
    struct caller *oldest = NULL;
    for (struct caller *caller = callers; caller; caller = caller->next) {
        if (caller->role == KEEPER) tell_keeper(caller);
        attend(caller->channel);
        if (is_trusted(caller->channel)) continue;
        strangers++;
        oldest = caller;
    }
    when_ready(signals, POLLIN, notice_signals, NULL);
    if (strangers < MOST_STRANGERS) {
        when_ready(leaving ? -1 : LISTENER, POLLIN, take_caller, NULL);
        return NEVER;
    }
    oldest->channel->closed |= now() >= oldest->since + STRANGER_MILLIS;
    return oldest->since + STRANGER_MILLIS;
}

void serve_steps(int first_number) {
    sigset_t all;
    sigfillset(&all);
    signals = take_signals(&all);
    open_many_files();
    struct hosts hosts = read_hosts();
    if (hosts.count == 0 || !strrchr(hosts.at[0].contact, ' ')) die("drover-step serve is run by a job's supervisor.");
    key = strrchr(hosts.at[0].contact, ' ') + 1;
    open_ledger(hosts, NOTES, first_number);
    while (!leaving || callers || runners > 0) {
        await_turn(attend_all());
        sweep();
    }
    _exit(0);
}

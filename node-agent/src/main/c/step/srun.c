/* One step, as srun sees it: it waits for CPUs, starts the tasks on each host, and stands between them until they have ended. */
#include "srun.h"

#include "console.h"
#include "options.h"
#include "order.h"

#include <poll.h>
#include <sys/wait.h>

/* A signal for all of the job's processes may reach srun before it reaches the tasks, which must not get it twice. */
enum { SIGNAL_LAG_MILLIS = 100, KILL_WAIT_MILLIS = 10000, CHUNK = 64 << 10, MOST_UNSENT = 1 << 20, MOST_COMPLAINTS = 20 };

static struct peer {
    struct channel *channel;
    char *name;
    bool done;
} *peers;
#define EACH_PEER(peer) for (struct peer *peer = peers; peer < peers + peer_count; peer++)

static int peer_count, signals, worst_status;
static struct buffer grant;
static long long term_at = NEVER, kill_at = NEVER, cpu_micros_used, most_kib, input_sent;
static bool waited, noted, killed, abandoned, timed_out, input_wanted, input_ended;

/* What srun kills because of one task's end does not hide that task's status. */
static void count_status(int status) {
    if (exit_code_of(status) > exit_code_of(worst_status) && !(killed && worst_status)) worst_status = status;
}

static void signal_tasks(int number) {
    EACH_PEER(peer) if (!peer->done) send_number(peer->channel, SIGNAL, number);
}

static void kill_tasks(void) {
    signal_tasks(SIGKILL);
    killed = true;
    term_at = kill_at = NEVER;
}

static void task_ended(const struct peer *peer, const struct buffer *end) {
    static int complaints;
    int status = number(end, "status");
    count_status(status);
    cpu_micros_used += number(end, "micros");
    if (number(end, "kib") > most_kib) most_kib = number(end, "kib");
    if (OPTION("pty") && number(end, "rank") == 0) kill_at = 0;
    if (status && !killed && !OPTION("pty") && complaints++ < MOST_COMPLAINTS) {
        fprintf(stderr, "%s: error: %s: task %lld: %s\n", program, peer->name, number(end, "rank"),
                WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : text("Exited with exit code %d", WEXITSTATUS(status)));
    }
    /* The other ranks of an MPI program would wait for this one for ever. */
    const char *on_bad_exit = OPTION("kill-on-bad-exit") ?: number(end, "mpi") ? "1" : "0";
    if (status && strcmp(on_bad_exit, "0") && !killed) kill_tasks();
    if (number(&options, "wait") > 0) kill_at = least(kill_at, now() + 1000 * number(&options, "wait"));
}

/* When every host has given its part, each gets them all. */
static void gather(enum message type, const struct buffer *part) {
    static struct {
        struct buffer parts;
        int count;
    } exchanges[2], *exchange;
    exchange = &exchanges[type == PMIX_FENCE];
    append(&exchange->parts, part->bytes, part->length);
    if (++exchange->count < peer_count) return;
    EACH_PEER(peer) send_message(peer->channel, type, exchange->parts.bytes, exchange->parts.length);
    discard(&exchange->parts);
    exchange->count = 0;
}

static bool keeps_waiting(void);

static void hear_host(struct channel *from, enum message type, const struct buffer *message) {
    struct peer *peer = from->owner;
    if (type == OUTPUT || type == ERRORS) {
        write_console(type, message, keeps_waiting);
    } else if (type == WANTS_INPUT) {
        input_wanted |= number(message, "value") == input_sent;
    } else if (type == TASK_ENDED) {
        task_ended(peer, message);
    } else if (type == PMI_BARRIER || type == PMIX_FENCE) {
        gather(type, message);
    } else if (type == ABORT && !killed) {
        count_status(W_EXITCODE((number(message, "value") & 255) ?: 1, 0));
        kill_tasks();
    } else if (type == HOST_DONE) {
        peer->done = from->closed = true;
    }
}

static void pass_signal(int number) {
    static bool term_passed;
    if (number == SIGTERM && term_passed) return;
    term_passed |= number == SIGTERM;
    usleep(SIGNAL_LAG_MILLIS * 1000);
    signal_tasks(number);
    /* A shell on a terminal ignores TERM. */
    if (number == SIGTERM && OPTION("pty")) signal_tasks(SIGHUP);
}

static void hear_first_host(struct channel *from, enum message type, const struct buffer *message) {
    (void)from;
    if (type == REFUSED) refuse("Unable to create step: %.*s", (int)message->length, message->bytes);
    if (type == GRANTED) grant = copy_of(message);
    if (type == SIGNAL && !peers) refuse("The job is ending, and starts no step.");
    if (type == SIGNAL) pass_signal(SIGTERM);
    noted |= type == NOTED;
    waited |= type == WAITING;
    if (type == WAITING && !OPTION("quiet") && !OPTION("immediate")) {
        fprintf(stderr, "%s: Job %s step creation temporarily disabled, retrying (Requested nodes are busy)\n", program,
                getenv("SLURM_JOB_ID") ?: "");
    }
}

static void await_grant(struct channel *first) {
    long long patience = OPTION("immediate") ? now() + 1000 * (number(&options, "immediate") ?: 1) : NEVER;
    while (!grant.bytes) {
        if (first->closed) refuse("The job's first host does not answer. The job is ending, or a firewall is in the way.");
        if (waited && now() >= patience) refuse("Unable to create step: Requested nodes are busy");
        attend(first);
        await_turn(waited ? patience : NEVER);
    }
    if (waited && !OPTION("quiet")) fprintf(stderr, "%s: Step created for job %s\n", program, getenv("SLURM_JOB_ID") ?: "");
}

static void launch(const char *first_host, const struct buffer *order) {
    EACH_VALUE(host, &grant, "host") peer_count++;
    peers = zeroed(peer_count, sizeof *peers);
    struct buffer common = {0};
    ADD_FIELD(&common, "step=%s", VALUE(&grant, "step"));
    ADD_FIELD(&common, "first=%s", first_host);
    EACH_VALUE(host, &grant, "host") ADD_FIELD(&common, "host=%s", host);
    append(&common, order->bytes, order->length);
    char *host = NULL, *contact = NULL;
    EACH_PEER(peer) {
        host = next_value(&grant, "host", host);
        contact = next_value(&grant, "contact", contact);
        *peer = (struct peer){dial(contact, hear_host, peer), strndup(host, strcspn(host, " ")), false};
        struct buffer own = copy_of(&common);
        ADD_FIELD(&own, "node=%d", (int)(peer - peers));
        send_fields(peer->channel, LAUNCH, &own);
    }
    discard(&common);
}

/* A second TERM, or a second Ctrl-C within a second, ends the step whatever its tasks make of the first. */
static bool is_insistent(int number) {
    static long long interrupted_at = -NEVER / 2;
    static int terms;
    bool again = number == SIGTERM ? terms++ > 0 : number == SIGINT && now() - interrupted_at < 1000;
    if (number == SIGINT) interrupted_at = now();
    return again;
}

static void pass_signals(void *unused) {
    (void)unused;
    for (int got; (got = next_signal(signals));) {
        if (got == SIGWINCH) {
            struct buffer size = {0};
            add_window(&size);
            send_fields(peers->channel, WINDOW, &size);
        } else if (is_insistent(got)) {
            abandoned = true;
            kill_tasks();
        } else if (got != SIGCONT) {
            pass_signal(got);
        }
    }
}

static void pass_input(void *unused) {
    (void)unused;
    static char chunk[CHUNK];
    ssize_t got = read(input_fd, chunk, sizeof chunk);
    if (got < 0 && errno == EAGAIN) return;
    input_wanted = false;
    input_ended = got <= 0;
    input_sent += input_ended ? 0 : got;
    EACH_PEER(peer) send_message(peer->channel, INPUT, chunk, input_ended ? 0 : got);
}

/* False once every host is done. */
static bool attend_hosts(void) {
    bool any = false, keep_up = true;
    EACH_PEER(peer) {
        if (peer->channel->closed && !peer->done) {
            fprintf(stderr, is_trusted(peer->channel) ? "%s: error: The step's tasks on %s are gone. Their job has ended, or that host has failed.\n"
                                                      : "%s: error: Cannot reach %s. Check its firewall, and its agent's --migration-address.\n",
                    program, peer->name);
            peer->done = true;
            count_status(SIGKILL);
            kill_tasks();
        }
        if (peer->done) shut(&peer->channel->fd);
    }
    EACH_PEER(peer) {
        any |= !peer->done;
        keep_up &= peer->done || peer->channel->out.length < MOST_UNSENT;
        attend(peer->channel);
    }
    if (any && keep_up && input_wanted && !input_ended && may_read_console()) when_ready(input_fd, POLLIN, pass_input, NULL);
    return any;
}

static void keep_deadlines(void) {
    if (now() >= term_at) {
        count_status(SIGTERM);
        signal_tasks(SIGTERM);
        timed_out = true;
        term_at = NEVER;
        kill_at = least(kill_at, now() + KILL_WAIT_MILLIS);
    }
    if (now() >= kill_at) kill_tasks();
}

/* While srun's own reader is stalled. A step that has been cut short does not wait for it. */
static bool keeps_waiting(void) {
    pass_signals(NULL);
    keep_deadlines();
    EACH_PEER(peer) flush(peer->channel);
    return !abandoned && !(timed_out && killed);
}

static void watch(struct channel *first) {
    static const int PASSED[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH, SIGCONT};
    sigset_t passed;
    sigemptyset(&passed);
    for (size_t i = 0; i < sizeof PASSED / sizeof *PASSED; i++) {
        struct sigaction usual;
        /* As under nohup. */
        if (sigaction(PASSED[i], NULL, &usual) || usual.sa_handler != SIG_IGN) sigaddset(&passed, PASSED[i]);
    }
    signals = take_signals(&passed);
    while (attend_hosts()) {
        attend(first);
        when_ready(signals, POLLIN, pass_signals, NULL);
        await_turn(least(term_at, kill_at));
        keep_deadlines();
    }
    if (timed_out) fprintf(stderr, "%s: error: The step has reached its time limit.\n", program);
}

/* Gives the highest of the tasks' exit codes. */
int run_step(const char *first_host, struct buffer request, struct buffer order, long long limit_millis) {
    if (OPTION("wait")) count_of("--wait", OPTION("wait"), 0);
    open_many_files();
    struct channel *first = dial(first_host, hear_first_host, NULL);
    send_fields(first, RESERVE, &request);
    await_grant(first);
    open_console(&order, number(&grant, "step"));
    launch(first_host, &order);
    if (limit_millis) term_at = now() + limit_millis;
    watch(first);
    restore_console();

    /* The job may end as soon as srun has. */
    struct buffer outcome = {0};
    ADD_FIELD(&outcome, "status=%d", worst_status);
    ADD_FIELD(&outcome, "micros=%lld", cpu_micros_used);
    ADD_FIELD(&outcome, "kib=%lld", most_kib);
    send_fields(first, STEP_ENDED, &outcome);
    while (!noted && !first->closed) {
        attend(first);
        await_turn(NEVER);
    }
    drop_channel(first);
    return exit_code_of(worst_status);
}

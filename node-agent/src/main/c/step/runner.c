#include "runner.h"

#include "pmi.h"
#include "streams.h"
#include "task.h"

#include <poll.h>
#include <sys/wait.h>

/* srun passes on a signal that it gets. One that went to all of the job's processes has reached the tasks already. */
enum { SAME_SIGNAL_MILLIS = 1000 };

struct step step;
static int signals, running;
static long long signalled_at[NSIG];

/* A task that has only just been forked leads no group yet. */
static void signal_tasks(int number) {
    EACH_TASK(task) if (task->pid > 0 && kill(-task->pid, number) && !task->ended) kill(task->pid, number);
}

static void read_layout(void) {
    EACH_VALUE(line, &step.order, "host") {
        struct step_host host = {.first_rank = step.size};
        if (sscanf(line, "%ms %d %llu", &host.name, &host.tasks, &host.gpus) != 3) _exit(1);
        step.hosts = resize(step.hosts, (step.host_count + 1) * sizeof host);
        step.hosts[step.host_count++] = host;
        step.size += host.tasks;
    }
    step.here = &step.hosts[number(&step.order, "node")];
    step.tasks = zeroed(step.here->tasks, sizeof *step.tasks);
}

static void notice_signals(void *unused) {
    (void)unused;
    for (int got; (got = next_signal(signals));) signalled_at[got] = now();
}

static void receive(struct channel *from, enum message type, const struct buffer *message) {
    (void)from;
    if (type == LAUNCH) {
        step.order = copy_of(message);
        read_layout();
        prepare_tasks();
        if (!start_pmix()) {
            send_number(step.srun, ABORT, 1);
            step.here->tasks = 0;
        }
        EACH_TASK(task) start_task(task, step.here->first_rank + (task - step.tasks));
        running = step.here->tasks;
    } else if (type == INPUT) {
        take_input(message);
    } else if (type == WINDOW) {
        resize_terminal(message);
    } else if (type == SIGNAL) {
        int signal = number(message, "value") % NSIG;
        notice_signals(NULL);
        if (!signalled_at[signal] || now() - signalled_at[signal] > SAME_SIGNAL_MILLIS) signal_tasks(signal);
    } else if (type == PMI_BARRIER) {
        end_barrier(message);
    } else if (type == PMIX_FENCE) {
        end_fence(message);
    }
}

static void report_end(struct task *task, int status, const struct rusage *used) {
    task->ended = true;
    running--;
    drain_output(task);
    struct buffer end = {0};
    ADD_FIELD(&end, "rank=%d", task->rank);
    ADD_FIELD(&end, "status=%d", status);
    ADD_FIELD(&end, "micros=%lld", micros(used));
    ADD_FIELD(&end, "kib=%ld", used->ru_maxrss);
    ADD_FIELD(&end, "mpi=%d", step.uses_mpi);
    send_fields(step.srun, TASK_ENDED, &end);
}

static void reap(void) {
    int status;
    struct rusage used;
    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG, &used)) > 0;) {
        EACH_TASK(task) if (task->pid == pid && !task->ended) report_end(task, status, &used);
    }
    EACH_TASK(task) if (task->pid < 0 && !task->ended) report_end(task, W_EXITCODE(NOT_STARTED, 0), &(struct rusage){0});
}

/* The channel is paused at its LAUNCH. */
void run_tasks(struct channel *srun) {
    sigset_t all;
    sigfillset(&all);
    signals = take_signals(&all);
    step.srun = srun;
    srun->receive = receive;
    srun->paused = false;
    dispatch(srun);
    for (reap(); running > 0 && !srun->closed; reap()) {
        attend_streams();
        attend_pmi();
        attend_pmix();
        attend(srun);
        when_ready(signals, POLLIN, notice_signals, NULL);
        await_turn(NEVER);
    }
    /* What a task leaves behind ends with its step. */
    signal_tasks(SIGKILL);
    EACH_TASK(task) {
        drain_output(task);
        close_output(task);
        if (!task->ended) waitpid(task->pid, NULL, 0);
        task->pid = 0;
    }
    send_message(srun, HOST_DONE, NULL, 0);
    stop_pmix();
    finish_sending(srun);
    _exit(0);
}

#include "streams.h"

#include "task.h"

#include <poll.h>
#include <sys/ioctl.h>

enum { CHUNK = 64 << 10, MOST_UNSENT = 256 << 10, MOST_LAST_READS = 32 };

/* Input waits in a file, so that a task which does not read holds up no other. */
static int spool = -1, terminal = -1;
static off_t spooled, emptied_at, asked_at = -1;
static bool input_ends;

void complain(const char *failure) {
    char *line = text("srun: error: %s: %s\n", step.here->name, failure);
    send_message(step.srun, ERRORS, line, strlen(line));
}

void resize_terminal(const struct buffer *size) {
    struct winsize window = {.ws_row = number(size, "rows") ?: 24, .ws_col = number(size, "columns") ?: 80};
    ioctl(terminal, TIOCSWINSZ, &window);
}

static bool open_terminal(struct task *task, int ends[3]) {
    terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (terminal < 0 || grantpt(terminal) || unlockpt(terminal)) return false;
    resize_terminal(&step.order);
    for (int fd = 0; fd < 3; fd++) ends[fd] = open(ptsname(terminal), O_RDWR | O_NOCTTY | O_CLOEXEC);
    task->input = fcntl(terminal, F_DUPFD_CLOEXEC, 0);
    task->outputs[0].fd = fcntl(terminal, F_DUPFD_CLOEXEC, 0);
    return ends[2] >= 0 && task->outputs[0].fd >= 0;
}

static bool open_pipe(int *read_end, int *write_end) {
    int pair[2];
    if (pipe2(pair, O_CLOEXEC)) return false;
    *read_end = pair[0];
    *write_end = pair[1];
    return true;
}

/* Gives the task's own ends of them. With a terminal, only the first task has any. */
bool open_streams(struct task *task, int ends[3]) {
    task->input = -1;
    for (int i = 0; i < 2; i++) task->outputs[i] = (struct stream){task, -1, i ? ERRORS : OUTPUT, {0}};
    bool opened = true, reads = !ORDER("reader") || number(&step.order, "reader") == task->rank;
    if (ORDER("pty") && task->rank == 0) {
        opened = open_terminal(task, ends);
    } else if (ORDER("pty")) {
        for (int fd = 0; fd < 3; fd++) ends[fd] = open("/dev/null", O_RDWR | O_CLOEXEC);
    } else {
        opened = open_pipe(&ends[0], &task->input) && open_pipe(&task->outputs[0].fd, &ends[1]) &&
                 open_pipe(&task->outputs[1].fd, &ends[2]);
        if (!reads) shut(&task->input);
    }
    fcntl(task->input, F_SETFL, O_NONBLOCK);
    for (int i = 0; i < 2; i++) fcntl(task->outputs[i].fd, F_SETFL, O_NONBLOCK);
    return opened;
}

static void send_output(struct stream *stream, size_t length) {
    if (length == 0) return;
    if (ORDER("label")) {
        struct buffer labelled = {0};
        int width = snprintf(NULL, 0, "%d", step.size - 1);
        for (char *line = stream->line.bytes, *end = line + length, *stop; line < end; line = stop + 1) {
            stop = memchr(line, '\n', end - line) ?: end;
            append_text(&labelled, "%*d: ", width, stream->task->rank);
            append(&labelled, line, stop - line);
            append(&labelled, "\n", 1);
        }
        send_fields(step.srun, stream->type, &labelled);
    } else {
        send_message(step.srun, stream->type, stream->line.bytes, length);
    }
    consume(&stream->line, length);
    if (stream->line.length == 0) discard(&stream->line);
}

/* Sends whole lines, so that those of two tasks do not run into each other. False once there is nothing to read. */
static bool read_output(struct stream *stream) {
    static int as_it_comes = -1;
    if (as_it_comes < 0) as_it_comes = !ORDER("label") && (ORDER("unbuffered") || ORDER("pty") || step.size == 1);
    if (stream->fd < 0) return false;
    ssize_t got = read(stream->fd, reserve(&stream->line, CHUNK), CHUNK);
    if (got <= 0) {
        if (got == 0 || errno != EAGAIN) shut(&stream->fd);
        if (stream->fd < 0) send_output(stream, stream->line.length);
        return false;
    }
    stream->line.length += got;
    char *last = memrchr(stream->line.bytes, '\n', stream->line.length);
    bool all = as_it_comes || (!last && stream->line.length >= CHUNK);
    send_output(stream, all ? stream->line.length : last ? (size_t)(last + 1 - stream->line.bytes) : 0);
    return true;
}

static void output_is_ready(void *stream) {
    read_output(stream);
}

/* Bounded, since a process that the task left behind may go on writing. */
void drain_output(struct task *task) {
    for (int i = 0; i < 2; i++) {
        for (int reads = 0; reads < MOST_LAST_READS && read_output(&task->outputs[i]); reads++) {}
    }
}

void close_output(struct task *task) {
    for (int i = 0; i < 2; i++) send_output(&task->outputs[i], task->outputs[i].line.length);
}

/* No bytes mean the end. */
void take_input(const struct buffer *bytes) {
    input_ends |= bytes->length == 0;
    bool wanted = false, awaited = false;
    EACH_TASK(task) {
        wanted |= task->input >= 0;
        awaited |= task->input >= 0 && task->input_offset < spooled;
    }
    if (input_ends || !wanted) return;
    if (spool < 0) {
        char *path = text("%s/.drover-input-XXXXXX", own_directory());
        spool = mkostemp(path, O_CLOEXEC);
        unlink(path);
    }
    if (!awaited) emptied_at = spooled;
    if (pwrite(spool, bytes->bytes, bytes->length, spooled - emptied_at) == (ssize_t)bytes->length) {
        spooled += bytes->length;
    } else {
        /* Its tasks must not take a part of their input for the whole. */
        complain(text("cannot keep the tasks' input in %s: %m", own_directory()));
        send_number(step.srun, ABORT, 1);
    }
}

static void write_input(void *subject) {
    static char chunk[CHUNK];
    struct task *task = subject;
    ssize_t got = pread(spool, chunk, least(CHUNK, spooled - task->input_offset), task->input_offset - emptied_at);
    ssize_t put = got > 0 ? write(task->input, chunk, got) : 0;
    if (put > 0) {
        task->input_offset += put;
    } else if (put == 0 || errno != EAGAIN) {
        shut(&task->input);
    }
}

void attend_streams(void) {
    EACH_TASK(task) {
        for (int i = 0; i < 2 && step.srun->out.length < MOST_UNSENT; i++) {
            when_ready(task->outputs[i].fd, POLLIN, output_is_ready, &task->outputs[i]);
        }
        if (task->ended) shut(&task->input);
        if (task->input < 0) continue;
        if (task->input_offset < spooled) {
            when_ready(task->input, POLLOUT, write_input, task);
        } else if (input_ends) {
            /* A terminal has no end but Ctrl-D, of which the first may only finish a line. */
            if (isatty(task->input)) write_all(task->input, "\4\4", 2);
            shut(&task->input);
        } else if (asked_at < spooled) {
            send_number(step.srun, WANTS_INPUT, asked_at = spooled);
        }
    }
}

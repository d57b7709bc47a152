/*
 * A session's relay: the parent of its command, in the job's slot and with the owner's rights. It keeps what the client
 * has yet to confirm, so the agent and the servers keep nothing and may restart.
 *
 * Each connection to its socket carries one request and its answer:
 *   read STDOUT_OFFSET STDERR_OFFSET | write OFFSET LENGTH END ROWS COLUMNS, then the bytes | close
 *   INPUT_TAKEN STDOUT_LENGTH STDERR_LENGTH EXIT_CODE, then the bytes. The exit code is -1 until the last of them.
 */
#include "relay.h"

#include "clock.h"
#include "execute.h"
#include "record.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { LISTENER = 3, ROOM = 48 * 1024, HOLD_MILLIS = 10000, TICK_MILLIS = 1000, PARTING_MILLIS = 3000 };

/* The bytes from offset on. The descriptor is -1 once it is closed. */
struct stream {
    int fd;
    long long offset;
    size_t length;
    char bytes[ROOM];
};

/* A request whose answer is held back. */
struct caller {
    int fd;
    long long until;
};

static struct stream input = {.fd = -1}, outputs[2] = {{.fd = -1}, {.fd = -1}};
static struct caller reader = {.fd = -1}, writer = {.fd = -1};
static struct winsize window = {.ws_row = 24, .ws_col = 80};
static char **command;
static bool on_terminal, begun, input_ends, stopping;
static int terminal = -1, signals, exit_code = -1;
static pid_t child;

static void drop(struct stream *stream, long long offset) {
    long long count = least(offset - stream->offset, stream->length);
    if (count <= 0) return;
    stream->offset += count;
    stream->length -= count;
    memmove(stream->bytes, stream->bytes + count, stream->length);
}

static bool open_terminal(int ends[3]) {
    terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (terminal < 0 || grantpt(terminal) || unlockpt(terminal) || ioctl(terminal, TIOCSWINSZ, &window)) return false;
    ends[0] = open(ptsname(terminal), O_RDWR | O_NOCTTY | O_CLOEXEC);
    ends[1] = fcntl(ends[0], F_DUPFD_CLOEXEC, 0);
    ends[2] = fcntl(ends[0], F_DUPFD_CLOEXEC, 0);
    input.fd = fcntl(terminal, F_DUPFD_CLOEXEC, 0);
    outputs[0].fd = fcntl(terminal, F_DUPFD_CLOEXEC, 0);
    return ends[0] >= 0;
}

static bool open_pipes(int ends[3]) {
    for (int i = 0, pair[2]; i < 3; i++) {
        if (pipe2(pair, O_CLOEXEC)) return false;
        ends[i] = pair[i > 0];
        (i ? &outputs[i - 1] : &input)->fd = pair[i == 0];
    }
    return true;
}

static void begin(void) {
    int ends[3] = {-1, -1, -1};
    begun = true;
    child = (on_terminal ? open_terminal(ends) : open_pipes(ends)) ? fork() : -1;
    if (child == 0) {
        setsid();
        if (on_terminal) ioctl(ends[0], TIOCSCTTY, 0);
        for (int fd = 0; fd < 3; fd++) dup2(ends[fd], fd);
        execute_in_session(command);
    }
    if (child < 0) {
        outputs[1].length = snprintf(outputs[1].bytes, ROOM, "drover: cannot start the command: %m\n");
        exit_code = NOT_SET_UP;
    }
    for (int fd = 0; fd < 3; fd++) shut(&ends[fd]);
    fcntl(input.fd, F_SETFL, O_NONBLOCK);
    for (int i = 0; i < 2; i++) fcntl(outputs[i].fd, F_SETFL, O_NONBLOCK);
}

static void notice_signals(void) {
    for (struct signalfd_siginfo got; read(signals, &got, sizeof got) > 0;) {
        if (got.ssi_signo != SIGTERM) continue;
        stopping = true;
        /* A shell on a terminal ignores TERM, and would sit out the job's grace. */
        if (on_terminal && child > 0) kill(-child, SIGHUP);
    }
    int status;
    if (child > 0 && waitpid(child, &status, WNOHANG) == child) {
        exit_code = exit_code_of(status);
        /* Its caller may be on another host, and must not take a command that was cut short for one that is done. */
        if (stopping && exit_code == 0) exit_code = 128 + SIGTERM;
        child = 0;
    }
}

/* What has already ended may have left a daemon behind on purpose, and that stays in the slot. */
static _Noreturn void leave(void) {
    shut(&terminal);
    shut(&input.fd);
    for (int i = 0; i < 2; i++) shut(&outputs[i].fd);
    if (child > 0) kill(-child, SIGHUP);
    for (long long until = now() + PARTING_MILLIS; child > 0 && now() < until; notice_signals()) {
        poll(&(struct pollfd){signals, POLLIN, 0}, 1, TICK_MILLIS);
    }
    if (child > 0) kill(-child, SIGKILL);
    _exit(exit_code < 0 ? 128 + SIGHUP : exit_code);
}

static bool is_over(void) {
    return exit_code >= 0 && outputs[0].fd < 0 && outputs[1].fd < 0;
}

static void answer(int *fd, bool with_output) {
    size_t out = with_output ? outputs[0].length : 0, err = with_output ? outputs[1].length : 0;
    dprintf(*fd, "%lld %zu %zu %d\n", input.offset + (long long)input.length, out, err,
            with_output && is_over() ? exit_code : -1);
    if (write_all(*fd, outputs[0].bytes, out)) write_all(*fd, outputs[1].bytes, err);
    shut(fd);
}

/* The earlier caller has most likely given up. */
static void hold(struct caller *caller, int fd) {
    shut(&caller->fd);
    *caller = (struct caller){fd, now() + HOLD_MILLIS};
}

static void take_request(void) {
    static char request[ROOM + 256];
    int fd = accept4(LISTENER, NULL, NULL, SOCK_CLOEXEC), end, rows, columns;
    if (fd < 0) return;
    struct timeval patience = {.tv_sec = 2};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    size_t size = 0, length;
    for (ssize_t got; (got = read(fd, request + size, sizeof request - 1 - size)) > 0;) size += got;
    char *bytes = memchr(request, '\n', size);
    if (!bytes) {
        close(fd);
        return;
    }
    *bytes++ = 0;

    long long offset, error_offset;
    if (!strcmp(request, "close")) {
        answer(&fd, false);
        leave();
    } else if (sscanf(request, "read %lld %lld", &offset, &error_offset) == 2) {
        drop(&outputs[0], offset);
        drop(&outputs[1], error_offset);
        hold(&reader, fd);
    } else if (sscanf(request, "write %lld %zu %d %d %d", &offset, &length, &end, &rows, &columns) == 5
               && length <= ROOM && bytes + length == request + size) {
        if (rows > 0) window = (struct winsize){.ws_row = rows, .ws_col = columns};
        if (rows > 0 && terminal >= 0) ioctl(terminal, TIOCSWINSZ, &window);
        if (input.length == 0 && offset == input.offset && !input_ends) memcpy(input.bytes, bytes, input.length = length);
        if (end && offset + (long long)length == input.offset + (long long)input.length) input_ends = true;
        if (length > 0) {
            hold(&writer, fd);
        } else {
            answer(&fd, false);
        }
    } else {
        close(fd);
    }
    if (!begun) begin();
}

static void pass_input(void) {
    if (input.length > 0) {
        ssize_t put = write(input.fd, input.bytes, input.length);
        if (put < 0 && errno != EAGAIN) shut(&input.fd);
        if (put > 0) drop(&input, input.offset + put);
        /* A command that takes no more input has it thrown away, as if it had been read. */
        if (input.fd < 0 || is_over()) drop(&input, LLONG_MAX);
    }
    if (input.length == 0 && input_ends && input.fd >= 0) {
        /* A terminal has no end but Ctrl-D, of which the first may only finish a line. */
        if (on_terminal) write_all(input.fd, "\4\4", 2);
        shut(&input.fd);
    }
}

static void collect(struct stream *output) {
    while (output->fd >= 0 && output->length < ROOM) {
        ssize_t got = read(output->fd, output->bytes + output->length, ROOM - output->length);
        if (got > 0) {
            output->length += got;
        } else if (got < 0 && errno == EAGAIN && !(on_terminal && exit_code >= 0)) {
            return;
        } else {
            /* A terminal is over with its shell, whatever else still has it open. */
            shut(&output->fd);
            if (on_terminal) shut(&input.fd);
        }
    }
}

/* The supervisor's descriptors are not for the owner to have. */
static void keep_only(int listener) {
    if (listener != LISTENER) dup3(listener, LISTENER, O_CLOEXEC);
#ifdef SYS_close_range
    if (syscall(SYS_close_range, LISTENER + 1, ~0U, 0) == 0) return;
#endif
    for (long fd = least(sysconf(_SC_OPEN_MAX), 65536); fd > LISTENER; fd--) close(fd);
}

/* On a terminal the command starts at the first request, which can then give the window's size. */
void relay(int listener, char **arguments, bool wants_terminal) {
    keep_only(listener);
    prctl(PR_SET_NAME, "drover-session");
    command = arguments;
    on_terminal = wants_terminal;
    sigset_t set;
    sigfillset(&set);
    sigprocmask(SIG_SETMASK, &set, NULL);
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGTERM);
    signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (!on_terminal) begin();

    long long patience = atoll(field("sessionMillis")), unheard = 0, lingered = 0;
    while (unheard < patience && lingered < PARTING_MILLIS) {
        struct pollfd sources[] = {
            {LISTENER, POLLIN, 0},
            {signals, POLLIN, 0},
            {input.length > 0 ? input.fd : -1, POLLOUT, 0},
            {outputs[0].length < ROOM ? outputs[0].fd : -1, POLLIN, 0},
            {outputs[1].length < ROOM ? outputs[1].fd : -1, POLLIN, 0},
        };
        long long before = now();
        poll(sources, 5, TICK_MILLIS);
        /* Time for which the job was frozen does not count against the client. */
        long long passed = least(now() - before, TICK_MILLIS);
        unheard = sources[0].revents || reader.fd >= 0 ? 0 : unheard + passed;
        if (stopping && child <= 0) lingered += passed;

        notice_signals();
        if (sources[0].revents) take_request();
        for (int i = 0; i < 2; i++) collect(&outputs[i]);
        pass_input();
        if (writer.fd >= 0 && (input.length == 0 || now() >= writer.until)) answer(&writer.fd, false);
        if (reader.fd >= 0 && (outputs[0].length + outputs[1].length > 0 || is_over() || now() >= reader.until)) {
            answer(&reader.fd, true);
        }
    }
    /* To the log of an interactive job. */
    if (!stopping) dprintf(STDERR_FILENO, "drover: hung up, since no client was heard for %lld s\n", patience / 1000);
    leave();
}

#include "console.h"

#include "options.h"
#include "paths.h"

#include <poll.h>
#include <strings.h>
#include <termios.h>

int input_fd = STDIN_FILENO;
static int output_fd = STDOUT_FILENO, error_fd = STDERR_FILENO;
static struct termios usual;
static bool raw;

static int open_named(const char *pattern, int flags, int step, int otherwise) {
    if (!pattern || differs_by_task(pattern) || !strcasecmp(pattern, "all")) return otherwise;
    char *path = strcasecmp(pattern, "none") ? fill_in(pattern, &(struct place){.step = step}) : "/dev/null";
    int fd = open(path, flags | O_NOCTTY | O_CLOEXEC, 0666);
    if (fd < 0) refuse("Cannot open %s: %m.", path);
    return fd;
}

static void interrupt(int number) {
    (void)number;
}

void open_console(const struct buffer *order, int step) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    int writing = O_WRONLY | O_CREAT | O_APPEND | (VALUE(order, "append") ? 0 : O_TRUNC);
    input_fd = open_named(VALUE(order, "input-file"), O_RDONLY, step, STDIN_FILENO);
    output_fd = open_named(OPTION("output"), writing, step, STDOUT_FILENO);
    error_fd = open_named(OPTION("error"), writing, step, output_fd == STDOUT_FILENO ? STDERR_FILENO : output_fd);
    raw = OPTION("pty") && !tcgetattr(STDIN_FILENO, &usual);
    if (!raw) return;
    struct termios changed = usual;
    cfmakeraw(&changed);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &changed);
}

void restore_console(void) {
    if (raw) tcsetattr(STDIN_FILENO, TCSADRAIN, &usual);
    raw = false;
}

/*
 * It waits for its reader, and so holds the tasks back. The stream is shared with other programs, so it cannot be made
 * non-blocking, and a timer breaks the wait. If the output is lost, srun ends and the step with it.
 */
void write_console(enum message type, const struct buffer *bytes, bool (*keeps_waiting)(void)) {
    enum { PAUSE_MILLIS = 200 };
    int fd = type == OUTPUT ? output_fd : error_fd;
    for (size_t done = 0; done < bytes->length;) {
        ualarm(1000 * PAUSE_MILLIS, 1000 * PAUSE_MILLIS);
        ssize_t put = write(fd, bytes->bytes + done, bytes->length - done);
        int error = errno;
        ualarm(0, 0);
        if (put >= 0 || error == EINTR || error == EAGAIN) {
            done += put > 0 ? put : 0;
            if (put < 0 && error == EAGAIN) poll(&(struct pollfd){fd, POLLOUT, 0}, 1, PAUSE_MILLIS);
            if (done < bytes->length && !keeps_waiting()) fd = *(type == OUTPUT ? &output_fd : &error_fd) = open("/dev/null", O_WRONLY);
        } else {
            restore_console();
            if (error == EPIPE) _exit(128 + SIGPIPE);
            refuse("Cannot write the step's output: %s.", strerror(error));
        }
    }
}

/* In the background of a shell, a read of the terminal would stop srun. */
bool may_read_console(void) {
    pid_t foreground = tcgetpgrp(input_fd);
    return foreground < 0 || foreground == getpgrp();
}

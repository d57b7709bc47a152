/* What moves a job's files. The system's tar and cp do the work, and only ever as the job's owner. */
#include "transfer.h"

#include "clock.h"
#include "events.h"
#include "owner.h"
#include "processes.h"
#include "record.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { LONGEST_SECONDS = 3600, CLOCK_TICK_MICROS = 11000 };

/* The first line that is written to the pipe, or else words for the child's end. NULL if it succeeded. */
static char *complaint_of(pid_t child, int complaints, int *status) {
    char said[PIPE_BUF] = "", more[512];
    size_t length = 0;
    for (ssize_t got; (got = read(complaints, more, sizeof more)) > 0;) {
        size_t taken = least(got, sizeof said - 1 - length);
        memcpy(said + length, more, taken);
        length += taken;
    }
    close(complaints);
    if (child < 0 || waitpid(child, status, 0) < 0) return text("cannot start a process: %m");
    if (*status == 0) return NULL;
    return *said ? text("%.*s", (int)strcspn(said, "\n"), said) : text("it was cut short");
}

char *run_program(const char **words, int input, int output) {
    int complaints[2], status;
    if (pipe2(complaints, O_CLOEXEC)) return text("%m");
    pid_t child = fork();
    if (child == 0) {
        dup2(input, STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(complaints[1], STDERR_FILENO);
        alarm(LONGEST_SECONDS);
        execvp(words[0], (char **)words);
        die("cannot run %s: %m", words[0]);
    }
    close(complaints[1]);
    return complaint_of(child, complaints[0], &status);
}

char *unpack_inputs(int archive) {
    /* An archive of a directory's contents has that directory's mode too, which must not open the job's own to others. */
    const char *command[] = {"tar", "-xf-", "--ignore-zeros", "--touch", "--no-same-owner", "--no-overwrite-dir", "-C", field("tmpDir"), NULL};
    char *failure = run_program(command, archive, STDOUT_FILENO);
    /* So that whatever is written from now on has a later time. */
    usleep(CLOCK_TICK_MICROS);
    return failure ? text("cannot unpack its input files: %s", failure) : NULL;
}

/* The child's own alarm would not do, since its owner can stop it. A stop order waits: it must not cost finished work. */
static bool ends_in_time(int complaints) {
    for (long long deadline = now() + 1000LL * LONGEST_SECONDS, left; (left = deadline - now()) > 0;) {
        /* Asking for nothing, this hears only that the last writer has gone. A complaint fits in the pipe. */
        if (poll(&(struct pollfd){complaints, 0, 0}, 1, (int)left) > 0) return true;
    }
    struct pids all = descendants();
    for (size_t i = 0; i < all.count; i++) kill(all.at[i], SIGKILL);
    free(all.at);
    return false;
}

/* Does the work in a child, which may die with a complaint. A shutdown's TERM does not end it: only the KILL does. */
char *work_as_owner(void (*work)(void), bool *cut_short) {
    int complaints[2], status = 0;
    *cut_short = false;
    if (pipe2(complaints, O_CLOEXEC)) return text("%m");
    pid_t child = fork();
    if (child == 0) {
        close(CONTROL_FD);
        close(EVENTS_FD);
        dup2(complaints[1], STDERR_FILENO);
        sigset_t shutdown;
        sigemptyset(&shutdown);
        sigaddset(&shutdown, SIGTERM);
        sigaddset(&shutdown, SIGHUP);
        sigprocmask(SIG_SETMASK, &shutdown, NULL);
        umask(022);
        char *failure = find_owner();
        if (failure || (failure = become_owner())) die("%s", failure);
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* The next supervisor begins the work again. */
        work();
        _exit(0);
    }
    close(complaints[1]);
    bool in_time = ends_in_time(complaints[0]);
    char *failure = complaint_of(child, complaints[0], &status);
    *cut_short = !in_time || WIFSIGNALED(status);
    return in_time ? failure : text("it took over an hour");
}

#include "eventlog.h"

#include "events.h"
#include "owner.h"
#include "record.h"

#include <sys/file.h>
#include <sys/wait.h>
#include <time.h>

enum { PATIENCE_SECONDS = 20 };

/* With the owner's rights. The members of an array share one file, from many hosts, and NFS does not append by itself. */
static void log_event(const char *code, const char *words) {
    int fd = open(field("eventLog"), O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) return;
    char when[32];
    strftime(when, sizeof when, "%F %T", localtime(&(time_t){time(NULL)}));
    char *event = text("%s (%s) %s %s\n...\n", code, field("eventJob"), when, words);
    flock(fd, LOCK_EX);
    write_all(fd, event, strlen(event));
    close(fd);
}

/* From the job's first process. */
void log_start(void) {
    if (field("eventLog")) log_event("001", text("Job executing on host: <%s>", field("eventHost")));
}

/* The record must be up to date. Only the servers know whether a job that was stopped, or has rules for its exit, runs again. */
void log_end(long long cpu_micros) {
    pid_t writer = field("started") ? fork() : -1;
    if (writer > 0) waitpid(writer, NULL, 0);
    if (writer != 0) return;
    close(CONTROL_FD);
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &alarms, NULL);
    alarm(PATIENCE_SECONDS);
    if (find_owner() || become_owner()) _exit(1);
    const char *unused = "\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  ";
    long long seconds = cpu_micros / 1000000;
    char *used = text("\t\tUsr %lld %02lld:%02lld:%02lld, Sys 0 00:00:00  -  ", seconds / 86400, seconds / 3600 % 24,
                      seconds / 60 % 60, seconds % 60);
    char *run = text("%sRun Remote Usage\n%sRun Local Usage", used, unused);
    if (field("stopped") || field("fenced") || !(field("exit") || field("signal"))) {
        log_event("004", text("Job was evicted.\n\t(0) CPU times\n%s", run));
    } else if (!field("exitRules") && (!field("retriesLeft") || (field("exit") && atoi(field("exit")) == 0))) {
        char *how = field("exit") ? text("(1) Normal termination (return value %s)", field("exit"))
                                  : text("(0) Abnormal termination (signal %s)\n\t(0) No core file", field("signal"));
        log_event("005", text("Job terminated.\n\t%s\n%s\n%sTotal Remote Usage\n%sTotal Local Usage", how, run, used, unused));
    }
    _exit(0);
}

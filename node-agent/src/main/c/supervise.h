/* drover-supervise does for jobs and leases what a JVM cannot. The agent decides; docs/agent.md has the formats. */
#pragma once
#define _GNU_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#define PRINTF(format_at) __attribute__((format(printf, format_at, format_at + 1)))

/* The descriptors that a supervisor is born with. */
enum { CONTROL_FD = 3, EVENTS_FD = 4 };

/* The fence sends it to a supervisor, which ignores it from when its job can no longer run. */
enum { FENCED_SIGNAL = SIGUSR1 };

/* main.c */
_Noreturn void die(const char *format, ...) PRINTF(1);
const char *shortened(const char *message);
char *text(const char *format, ...) PRINTF(1);
void *resize(void *memory, size_t bytes);
char *read_file(const char *path, size_t *length);
bool write_all(int fd, const char *bytes, size_t length);

/* record.c: one job's NAME=VALUE fields. The agent writes the plan, and the supervisor notes what happens. */
bool record_load(const char *path);
void record_take(const char *line);
const char *field(const char *name);
const char *next_field(const char *name, const char *previous);
#define EACH_FIELD(value, name) for (const char *value = field(name); value; value = next_field(name, value))
void note(const char *format, ...) PRINTF(1);
bool record_flush(void);
bool record_sync(void);
bool record_sync_patiently(void);
bool record_reload(void);

/* owner.c: the job's account. Whatever returns a string here and below returns a failure in words, or NULL. */
char *find_owner(void);
char *become_owner(void);
const char *why_not_ordinary(const char *name);
bool give_to_owner(int fd);
const char *owner_home(void);
const char *owner_shell(void);
const char *stream_path(const char *stream);
_Noreturn void hold_output(const char *name, const char *stream);

/* log.c: the output that the agent keeps. */
char *open_log(void);
int log_input(void);
void close_log_input(void);
int log_source(void);
bool copy_log(void);

/* cgroups.c */
bool put(const char *path, const char *value);
char *make_cgroups(void);
pid_t fork_into_cgroups(char **failure);
void kill_cgroup(void);
bool freeze_cgroup(bool frozen);
void note_counters(void);

/* processes.c */
struct pids {
    pid_t *at;
    size_t count;
};
unsigned long long start_time(pid_t pid);
bool may_run(pid_t pid);
bool living(const char *pid_and_start);
bool ignores(pid_t pid, int signal);
bool survives(pid_t pid, int signal);
void add_pid(struct pids *pids, pid_t pid);
struct pids cgroup_members(void);
struct pids descendants(void);
struct pids descendants_of(pid_t ancestor);
struct pids orphans(bool same_boot);

/* start.c */
enum { NOT_SET_UP = 125, NOT_EXECUTABLE = 126, NOT_FOUND = 127 };
#define READY "\n" /* what a job's first process says once it is set up */
void reset_signals(void);
bool make_tmp_dir_early(void);
void make_shared_memory_private(void);
pid_t start_job(int *failure_fd, char **failure);
extern const char *session_term;
_Noreturn void execute_in_session(char **arguments);

/* sessions.c */
int listen_for_session(const char *name);
void start_session(const char *name, bool allowed);
bool is_relay(pid_t pid);
void forget_session(pid_t reaped);
void remove_sessions(void);

/* relay.c */
_Noreturn void relay(int listener, char **arguments, bool wants_terminal);

/* hooks.c */
bool run_prologue(void);
void run_epilogue(long long job_ended_at);
const char *interrupted_hook(void);

/* transfer.c */
char *unpack_inputs(int archive);
char *run_program(const char **words, int input, int output);
char *work_as_owner(void (*work)(void), bool *cut_short);

/* outputs.c */
void pack_outputs(bool rebooted);

/* undelivered.c */
bool move_undelivered(void);

/* clean.c */
void remove_tree(const char *path);
void clean_up(bool keep_tmp_dir);

/* supervisor.c */
#define OVER_WALLTIME "over walltime"
#define INTERRUPTED "interrupted: "
#define CANNOT_RECORD "cannot write to the agent's state directory"
enum { LONGEST_PAUSE_MILLIS = 1024 };
long long millis(clockid_t clock);
long long now(void);
long long least(long long one, long long other);
long long cpu_micros(int whose);
void tell_agent(void);
bool await_event(int fd, int other_fd, long long deadline);
bool host_managed(const char *fault, const char *failure);
_Noreturn void supervise(const char *name);

/* launcher.c */
bool agent_is_running(void);
_Noreturn void serve(void);

/* fence.c */
long long boot_millis(void);
_Noreturn void fence(void);

/* evictor.c */
pid_t evict(const char *fields, long long kill_at);

/* watchdog.c */
void choose_watchdog(const char *path);
bool watchdog_is_chosen(void);
bool watchdog_is_open(void);
const char *watchdog_state(void);
void feed_watchdog(int shortest_w, long long reset_by);
void disarm_watchdog(void);

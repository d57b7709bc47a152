#include "owner.h"

#include "missing.h"
#include "record.h"

#include <grp.h>
#include <pwd.h>
#include <shadow.h>
#include <sys/prctl.h>
#include <time.h>

static bool another_account;
static uid_t uid;
static gid_t gid, *groups;
static int group_count;
static const char *home = "/", *shell = "/bin/sh", *fault = "";

static uid_t lowest_ordinary_uid(void) {
    unsigned lowest = 1000;
    char *settings = read_file("/etc/login.defs", NULL);
    for (char *rest = settings, *line; (line = strsep(&rest, "\n"));) sscanf(line, " UID_MIN %u", &lowest);
    free(settings);
    return lowest;
}

/* A locked password is no sign of anything: most accounts that log in by key have one. */
const char *why_not_ordinary(const char *name) {
    enum { FIRST_DYNAMIC_UID = 61184, NOBODY = 65534, SECONDS_A_DAY = 86400 }; /* systemd's services have those between */
    struct passwd *account = getpwnam(name);
    if (!account) return "this host has no such account";
    uid_t id = account->pw_uid;
    bool dynamic = id >= FIRST_DYNAMIC_UID && id <= NOBODY && strstr(account->pw_shell, "nologin");
    if (id < lowest_ordinary_uid() || id == NOBODY || dynamic) return "it is a system account";
    struct spwd *ages = getspnam(name);
    return ages && ages->sp_expire > 0 && time(NULL) / SECONDS_A_DAY >= ages->sp_expire ? "it has expired" : NULL;
}

/* A name service that is down often answers as if there were no such account. */
static char *no_account(const char *name, int error) {
    fault = error                   ? LACKS "its name service does not answer"
            : field("knownAccount") ? LACKS "it no longer finds that account, as when its name service is down"
                                    : MAY_LACK "it lacks that account, which other hosts have";
    return text(error ? "cannot run as %s: this host's name service does not answer" : "cannot run as %s: this host has no such account", name);
}

/* Of the last look for the account. */
const char *fault_of_owner(void) {
    return fault;
}

/* The group that the job names becomes that of its new files, if it is among these. */
static char *choose_group(const gid_t *allowed, int count) {
    if (!field("group")) return NULL;
    struct group *named = getgrnam(field("group"));
    for (int i = 0; named && i < count; i++) {
        if (allowed[i] != named->gr_gid) continue;
        gid = named->gr_gid;
        return NULL;
    }
    return text("cannot run in the group %s: %s", field("group"),
                named ? "its owner is no member, or the agent is not root" : "this host has no such group");
}

char *find_owner(void) {
    const char *name = field("owner");
    /* The agent's own account need not have a name, as in many containers. */
    bool own = field("ownAccount");
    struct passwd entry, *account;
    char words[16384];
    int error = own ? getpwuid_r(getuid(), &entry, words, sizeof words, &account) : getpwnam_r(name, &entry, words, sizeof words, &account);
    if (!account) return own ? NULL : no_account(name, error);
    home = text("%s", account->pw_dir);
    if (*account->pw_shell) shell = text("%s", account->pw_shell);
    uid = account->pw_uid;
    gid = account->pw_gid;
    /* The server guards root by its name, and cannot know of another name for it. */
    if (uid == 0 && !own && strcmp(name, "root")) return text("cannot run as %s: that account is root under another name", name);
    if (uid == getuid() && (uid != 0 || !field("group"))) return choose_group(&gid, 1);
    if (getuid() != 0) return text("cannot run as %s: the agent is not root, so it runs only its own account's jobs", name);

    another_account = true;
    group_count = NGROUPS_MAX;
    groups = resize(NULL, group_count * sizeof *groups);
    if (getgrouplist(name, gid, groups, &group_count) < 0) return text("cannot run as %s: too many groups", name);
    return choose_group(groups, group_count);
}

char *become_owner(void) {
    if (another_account && (setgroups(group_count, groups) || setgid(gid) || setuid(uid))) {
        return text("cannot run as %s: %m", field("owner"));
    }
    return NULL;
}

bool give_to_owner(int fd) {
    return !another_account || fchown(fd, uid, gid) == 0;
}

const char *owner_home(void) {
    return home;
}

const char *owner_shell(void) {
    return shell;
}

/* Torque takes a directory for an output, and only the owner can tell whether a path is one. */
const char *stream_path(const char *stream) {
    const char *inside = field(text("%sInDirectory", stream));
    struct stat parent;
    bool directory = inside && stat(text("%.*s/.", (int)(strrchr(inside, '/') - inside), inside), &parent) == 0;
    return directory ? inside : field(stream);
}

/*
 * Opens a file that a job's spec names for its output, with the owner's rights, and prints the descriptor, or -1 if
 * there is no such file. The agent takes it from /proc, and then closes our input.
 */
void hold_output(const char *name, const char *stream) {
    if (!record_load(text("records/%s", name)) && !record_load(text("logs/%s.job", name))) die("its record is gone");
    char *failure = find_owner();
    if (failure) die("%s", failure);
    if (!field(stream)) die("it has no %s", stream);

    if (another_account && (setgroups(group_count, groups) || setegid(gid) || seteuid(uid))) die("%m");
    const char *path = stream_path(stream);
    if (path[0] != '/') path = text("%s/%s", field("workDir") ? field("workDir") : home, path);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 && errno != ENOENT) die("%s: %m", path);
    struct stat file;
    if (fd >= 0 && (fstat(fd, &file) || !S_ISREG(file.st_mode))) die("%s is not a regular file", path);
    if (another_account && (seteuid(0) || setegid(getgid()) || prctl(PR_SET_DUMPABLE, 1))) die("%m");

    dprintf(STDOUT_FILENO, "%d\n", fd);
    getchar();
    _exit(0);
}

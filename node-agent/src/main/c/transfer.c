/* The files that travel with a job. The system's tar and cp do the work, and only ever as the job's owner. */
#include "supervise.h"

#include <dirent.h>
#include <poll.h>
#include <sys/wait.h>

enum { LONGEST_SECONDS = 3600, CLOCK_TICK_MICROS = 11000 };

/* A list that always ends in NULL, as execvp wants it. */
struct words {
    const char **at;
    size_t count;
};

static void add(struct words *words, const char *word) {
    words->at = resize(words->at, (words->count + 2) * sizeof *words->at);
    words->at[words->count++] = word;
    words->at[words->count] = NULL;
}

/* The first line that is written to the pipe, or else words for the child's end. NULL if it succeeded. */
static char *complaint_of(pid_t child, int complaints) {
    char said[512] = "", more[512];
    size_t length = 0;
    for (ssize_t got; (got = read(complaints, more, sizeof more)) > 0;) {
        size_t taken = least(got, sizeof said - 1 - length);
        memcpy(said + length, more, taken);
        length += taken;
    }
    close(complaints);
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) return text("cannot start a process: %m");
    if (status == 0) return NULL;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ && field("maxOutputBytes")) {
        return text("they take over %lld MiB", atoll(field("maxOutputBytes")) >> 20);
    }
    return *said ? text("%.*s", (int)strcspn(said, "\n"), said) : text("it was cut short");
}

static char *run(const char **words, int input, int output) {
    int complaints[2];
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
    return complaint_of(child, complaints[0]);
}

char *unpack_inputs(int archive) {
    /* An archive of a directory's contents has that directory's mode too, which must not open the job's own to others. */
    const char *command[] = {"tar", "-xf-", "--ignore-zeros", "--touch", "--no-same-owner", "--no-overwrite-dir", "-C", field("tmpDir"), NULL};
    char *failure = run(command, archive, STDOUT_FILENO);
    /* So that whatever is written from now on has a later time. */
    usleep(CLOCK_TICK_MICROS);
    return failure ? text("cannot unpack its input files: %s", failure) : NULL;
}

static struct timespec began;

static int is_new_file(const struct dirent *entry) {
    struct stat file;
    EACH_FIELD(named, "output") if (!strcmp(named, entry->d_name)) return false;
    return stat(entry->d_name, &file) == 0 && S_ISREG(file.st_mode) &&
           (file.st_ctim.tv_sec != began.tv_sec ? file.st_ctim.tv_sec > began.tv_sec : file.st_ctim.tv_nsec >= began.tv_nsec);
}

static const char *last_name(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool copy_home(const char *output) {
    const char *name = last_name(output), *to = text("%s/%s", field("returnTo"), name);
    EACH_FIELD(remap, "remap") {
        if (!strncmp(remap, name, strlen(name)) && remap[strlen(name)] == '/') to = remap + strlen(name) + 1;
    }
    return !run((const char *[]){"cp", "-RTH", "--", output, to, NULL}, STDIN_FILENO, STDOUT_FILENO);
}

/* What cannot be copied home goes in the archive, each under its last name. What is there goes even if some is missing. */
static _Noreturn void gather(int archive) {
    struct stat marker;
    if (stat(field("nodeFile"), &marker) == 0) began = marker.st_mtim;
    if (chdir(field("tmpDir"))) die("cannot enter its directory: %m");
    struct dirent **found;
    int new_files = field("newFilesAreOutputs") ? scandir(".", &found, is_new_file, alphasort) : 0;
    struct words outputs = {0}, tar = {0};
    const char *missing = NULL;
    for (int i = 0; i < new_files; i++) add(&outputs, found[i]->d_name);
    EACH_FIELD(named, "output") {
        if (access(named, F_OK) == 0) {
            add(&outputs, named);
        } else {
            missing = named;
        }
    }
    add(&tar, "tar");
    add(&tar, "-chf-");
    add(&tar, "--no-unquote");
    for (size_t i = 0; i < outputs.count; i++) {
        const char *path = outputs.at[i], *name = last_name(path);
        if (field("returnTo") && copy_home(path)) continue;
        add(&tar, text("--directory=%s/%.*s", field("tmpDir"), (int)(name - path), path));
        add(&tar, text("./%s", name));
    }
    if (tar.count > 3) {
        rlim_t most = atoll(field("maxOutputBytes"));
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){most, most});
        char *failure = run(tar.at, STDIN_FILENO, archive);
        if (failure && ftruncate(archive, 0) == 0) die("%s", failure);
    }
    if (missing) die("it made no %s", missing);
    _exit(0);
}

/* The packer's own alarm would not do, since its owner can stop it. A stop order waits: it must not cost finished work. */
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

void pack_outputs(void) {
    int archive = open(field("outputArchive"), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), complaints[2];
    char *failure;
    if (archive < 0 || pipe2(complaints, O_CLOEXEC)) {
        failure = text("%m");
    } else {
        pid_t packer = fork();
        if (packer == 0) {
            close(CONTROL_FD);
            close(EVENTS_FD);
            dup2(complaints[1], STDERR_FILENO);
            reset_signals();
            umask(022);
            if ((failure = become_owner())) die("%s", failure);
            gather(archive);
        }
        close(complaints[1]);
        bool in_time = ends_in_time(complaints[0]);
        failure = complaint_of(packer, complaints[0]);
        if (!in_time && ftruncate(archive, 0) == 0) failure = text("packing them took over an hour");
    }
    int directory = open("transfer", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (archive >= 0 && lseek(archive, 0, SEEK_END) == 0) {
        unlink(field("outputArchive"));
    } else if (!failure && (fsync(archive) || fsync(directory))) {
        failure = text("%m");
    }
    close(archive);
    close(directory);
    if (failure) note("failure=cannot return its output files: %s", failure);
    note("packed=yes");
}

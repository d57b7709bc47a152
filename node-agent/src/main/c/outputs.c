/* Packs the outputs of a job whose files travel. If any stays behind, the job's directory is kept. */
#include "outputs.h"

#include "clock.h"
#include "events.h"
#include "record.h"
#include "transfer.h"

#include <dirent.h>
#include <fts.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#define MISSING "it made no "
enum { BLOCK = 512, ARCHIVE_END = 2 * BLOCK, MOST_PADDING = 20 * BLOCK, MOST_ENTRIES = 1000000 };

/* A file, or a directory without its contents. Its name in the archive is relative to the parent of its output. */
struct entry {
    const char *parent, *name;
    long long bytes;
    bool stream;
};

static struct entry *entries;
static size_t count;
static int archive;
static const char *trouble; /* why the first output that stays behind does */

static void leave_behind(const char *why) {
    if (!trouble) trouble = why;
}

static struct timespec began;

static int is_new_file(const struct dirent *entry) {
    struct stat file;
    if (!strncmp(entry->d_name, ".drover-", strlen(".drover-"))) return false; /* its script, and the like */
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
    return !run_program((const char *[]){"cp", "-RTH", "--", output, to, NULL}, STDIN_FILENO, STDOUT_FILENO);
}

/* Follows links, as the archive does. */
static void add_entries(const char *output) {
    size_t parent_length = last_name(output) - output;
    const char *parent = text("%s/%.*s", field("tmpDir"), (int)parent_length, output);
    bool stream = !strcmp(output, "_condor_stdout") || !strcmp(output, "_condor_stderr");
    FTS *tree = fts_open((char *[]){(char *)output, NULL}, FTS_LOGICAL, NULL);
    if (!tree) die("%s: %m", output);
    for (FTSENT *found; (found = fts_read(tree));) {
        if (found->fts_info == FTS_DP) continue;
        if (count == MOST_ENTRIES) {
            leave_behind("there are over a million");
            break;
        }
        errno = found->fts_info == FTS_DC ? ELOOP : found->fts_errno;
        if (errno || access(found->fts_path, R_OK)) {
            if (!trouble) leave_behind(text("%s: %m", found->fts_path));
            continue;
        }
        if (count % 1024 == 0) entries = resize(entries, (count + 1024) * sizeof *entries);
        long long bytes = found->fts_info == FTS_F ? found->fts_statp->st_size : 0;
        entries[count++] = (struct entry){parent, text("./%s", found->fts_path + parent_length), bytes, stream};
    }
    if (errno) leave_behind(text("%s: %m", output));
    fts_close(tree);
}

static void add_output(const char *output) {
    if (!field("returnTo") || !copy_home(output)) add_entries(output);
}

/* The job's streams, and then the smallest. So a directory comes before what is in it. */
static int by_urgency(const void *left, const void *right) {
    const struct entry *one = left, *other = right;
    if (one->stream != other->stream) return other->stream - one->stream;
    return one->bytes != other->bytes ? (one->bytes < other->bytes ? -1 : 1) : strcmp(one->name, other->name);
}

static int by_parent(const void *left, const void *right) {
    int order = strcmp(((const struct entry *)left)->parent, ((const struct entry *)right)->parent);
    return order ? order : by_urgency(left, right);
}

static long long in_blocks(long long bytes) {
    return (bytes + BLOCK - 1) / BLOCK * BLOCK;
}

/* The agent's disk also has every job's record, so an archive leaves some of it free. */
static void keep_what_fits(long long most) {
    struct statvfs disk;
    long long room = fstatvfs(archive, &disk) ? most : least(most, disk.f_bavail / 4 * 3 * disk.f_frsize);
    const char *why = room < most ? "the host's disk has no room to pack them" : text("they take over %lld MiB", most >> 20);
    room -= ARCHIVE_END + MOST_PADDING;
    qsort(entries, count, sizeof *entries, by_urgency);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        size_t name_length = strlen(entries[i].name) + sizeof "/";
        long long bytes = BLOCK + in_blocks(least(entries[i].bytes, most)) + (name_length < 100 ? 0 : BLOCK + in_blocks(name_length));
        if (bytes > room) {
            leave_behind(why);
        } else {
            room -= bytes;
            entries[kept++] = entries[i];
        }
    }
    count = kept;
}

/* Adds entries that have one parent. Unless they are the last, it takes off the archive's end, for more to follow. */
static void append(size_t from, size_t to) {
    int names = memfd_create("names", MFD_CLOEXEC);
    for (size_t i = from; i < to; i++) {
        if (!write_all(names, entries[i].name, strlen(entries[i].name) + 1)) die("cannot list them: %m");
    }
    lseek(names, 0, SEEK_SET);
    off_t length = lseek(archive, 0, SEEK_END);
    const char *tar[] = {"tar", "-chf-", to < count ? "-b1" : "-b20", "-C", entries[from].parent,
                         "--no-recursion", "--no-unquote", "--null", "-T-", NULL};
    char *failure = run_program(tar, names, archive);
    close(names);
    if (failure) {
        leave_behind(failure);
    } else {
        length = lseek(archive, 0, SEEK_END) - (to < count ? ARCHIVE_END : 0);
    }
    if (ftruncate(archive, length)) abort();
}

static bool has_namesake(const char *output) {
    for (const char *earlier = field("output"); earlier != output; earlier = next_field("output", earlier)) {
        if (!strcmp(last_name(earlier), last_name(output)) && strcmp(earlier, output)) return true;
    }
    return false;
}

/* What cannot be copied home goes in the archive, each output under its last name. */
static void gather(void) {
    struct stat found;
    if (stat(field("nodeFile"), &found) == 0) began = found.st_mtim;
    /* After a reboot, another user could have made a directory of that name. */
    if (chdir(field("tmpDir")) || stat(".", &found)) die("cannot enter its directory: %m");
    if (field("lost") && found.st_uid != getuid()) die("its directory is another user's");
    struct dirent **made;
    int new_files = field("newFilesAreOutputs") ? scandir(".", &made, is_new_file, alphasort) : 0;
    if (new_files < 0) leave_behind(text("cannot read its directory: %m"));
    for (int i = 0; i < new_files; i++) add_output(made[i]->d_name);
    const char *missing = NULL;
    EACH_FIELD(named, "output") {
        if (access(named, F_OK) && errno != EACCES) {
            missing = named;
        } else if (has_namesake(named)) {
            leave_behind(text("two of them are named %s", last_name(named)));
        } else {
            add_output(named);
        }
    }
    rlim_t most = atoll(field("maxOutputBytes"));
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){most, most});
    keep_what_fits(most);
    qsort(entries, count, sizeof *entries, by_parent);
    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && !strcmp(entries[to].parent, entries[from].parent)) to++;
        append(from, to);
    }
    if (trouble) die("%s", trouble);
    if (missing) die(MISSING "%s", missing);
}

static char *make_archive(void) {
    const char *path = field("outputArchive");
    if ((archive = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0) return text("%m");
    bool unusable;
    char *failure = work_as_owner(gather, &unusable);
    int directory = open("transfer", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    unusable |= lseek(archive, 0, SEEK_END) == 0;
    if (!unusable && (unusable = fsync(archive) || fsync(directory))) failure = text("%m");
    if (unusable) unlink(path);
    close(archive);
    close(directory);
    return failure;
}

/* The record must be up to date. An earlier supervisor may have been killed as it did this. */
void pack_outputs(bool rebooted) {
    unlink(field("outputArchive"));
    struct stat directory;
    bool gone = lstat(field("tmpDir"), &directory) && errno == ENOENT;
    char *failure = gone ? text("its directory is gone") : make_archive();
    if (gone && rebooted) {
        note("failure=" INTERRUPTED "its host rebooted, and erased its output files before they were packed");
    } else if (failure) {
        note("failure=cannot return its output files: %s", failure);
        /* A job that failed has as a rule not made all its outputs. One that did not may have named one wrongly. */
        bool exited_well = field("exit") && atoi(field("exit")) == 0;
        if (!gone && (exited_well || strncmp(failure, MISSING, strlen(MISSING)))) note("keptIn=%s", field("tmpDir"));
    }
    note("packed=yes");
}

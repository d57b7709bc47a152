#include "container.h"

#include "execute.h"
#include "owner.h"
#include "processes.h"
#include "record.h"
#include "transfer.h"
#include "tree.h"

#include <grp.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/wait.h>

/* A cached image leaves the first mode once it is whole and on disk. */
enum { UNFINISHED = 0600, PRIVATE = 0700, PUBLIC = 0755 };
enum { LONGEST_WAIT_SECONDS = 7200, LONGEST_WAIT_FOR_OTHERS_SECONDS = 900, TAR_MAGIC_AT = 257, NOBODY = 65534 };

static int cached = -1;
static bool is_public;

static char *build(const char *sif, const char *source, const char *work_dir) {
    setenv("PATH", field("apptainerPath"), true);
    setenv("APPTAINER_TMPDIR", work_dir, true);
    /* A Go program ignores the alarm that bounds the others. */
    const char *command[] = {"timeout", "-sKILL", "1h", field("apptainer"), "--silent", "build", "--disable-cache", sif, source, NULL};
    char *failure = run_program(command, STDIN_FILENO, STDOUT_FILENO);
    if (failure) sscanf(failure, "FATAL: %m[^\n]", &failure);
    return failure;
}

/* With the job's own variables, which may hold a proxy or the registry's password. */
static char *build_as_owner(const char *sif, const char *source) {
    take_environment();
    return build(sif, source, field("containerDir"));
}

static void wake(int number) {
    (void)number;
}

static bool lock(int image, unsigned seconds) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = wake}, NULL);
    alarm(seconds);
    bool locked = flock(image, LOCK_EX) == 0;
    alarm(0);
    return locked;
}

static bool is_finished(int image) {
    struct stat file;
    return fstat(image, &file) == 0 && file.st_mode & S_IXUSR;
}

static bool move_to_cache(const char *sif, int image) {
    int built = open(sif, O_RDONLY | O_CLOEXEC);
    if (built < 0 || ftruncate(image, 0)) return false;
    ssize_t sent;
    while ((sent = sendfile(image, built, NULL, 1 << 30)) > 0) {}
    close(built);
    return sent == 0 && fdatasync(image) == 0 && unlink(sif) == 0;
}

/* Other users will run this copy, so the job's owner has no hand in it: not their account, variables or directories. */
static bool fetch_anonymously(int image) {
    const char *work_dir = field("fetchDir"), *sif = text("%s/image", work_dir);
    bool root = getuid() == 0;
    if (mkdir(work_dir, 0700) || (root && chown(work_dir, NOBODY, NOBODY))) return false;
    pid_t child = fork();
    if (child == 0) {
        if (root && (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY))) _exit(1);
        clearenv();
        EACH_FIELD(variable, "fetchEnv") putenv((char *)variable);
        setenv("HOME", work_dir, true);
        setenv("APPTAINER_CONFIGDIR", text("%s/config", work_dir), true);
        _exit(chdir(work_dir) || build(sif, field("container"), work_dir) || !move_to_cache(sif, image));
    }
    int status = -1;
    if (child > 0) waitpid(child, &status, 0);
    remove_tree(work_dir);
    return status == 0 && fchmod(image, PUBLIC) == 0;
}

/* Only the agent's account can add a file to the cache, so no user can plant one there. */
static int open_in_cache(const char *name) {
    return open(field(name), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, UNFINISHED);
}

/* Any user can lock a finished copy, so that needs no lock. The wait is short, since another user's job may be suspended. */
static bool has_public_copy(void) {
    int image = open_in_cache("publicImage");
    if (image < 0) return false;
    if (!is_finished(image) && lock(image, LONGEST_WAIT_FOR_OTHERS_SECONDS) && !is_finished(image)) fetch_anonymously(image);
    bool finished = is_finished(image);
    if (finished) futimens(image, NULL);
    close(image);
    return finished;
}

/* Before the job takes on its owner's account. An image that needs the owner's password is left for prepare_image. */
bool open_cached_image(void) {
    if (!field("cachedImage")) return true;
    if ((cached = open_in_cache("cachedImage")) < 0) return false;
    is_public = field("publicImage") && !is_finished(cached) && has_public_copy();
    return give_to_owner(cached);
}

/* The first job fetches, and the others wait for its lock. If it fails or is cancelled, the next one tries. */
static char *fetch(const char *sif) {
    if (is_public) return symlink(field("publicImage"), sif) ? text("%m") : NULL;
    if (!lock(cached, LONGEST_WAIT_SECONDS)) return text("%s", errno == EINTR ? "other jobs were fetching it for two hours" : strerror(errno));
    if (!is_finished(cached)) {
        char *failure = build_as_owner(sif, field("container"));
        if (failure) return failure;
        if (!move_to_cache(sif, cached) || fchmod(cached, PRIVATE)) return text("cannot keep it on its host: %m");
    }
    futimens(cached, NULL); /* The cache drops what was used longest ago. */
    close(cached);
    return symlink(field("cachedImage"), sif) ? text("%m") : NULL;
}

/* A SIF or a directory runs where it is. An archive is converted, through a link, since a colon in its path would name a tag. */
static char *take_file(const char *sif) {
    char *path = realpath(field("container"), NULL), *archive = text("%s/archive", field("containerDir")), magic[5] = "";
    int fd = path ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;
    if (fd < 0) return text("%m");
    bool is_tar = pread(fd, magic, sizeof magic, TAR_MAGIC_AT) > 0 && !memcmp(magic, "ustar", sizeof magic);
    bool is_sif = pread(fd, magic, sizeof magic, 32) > 0 && !memcmp(magic, "SIF_M", sizeof magic);
    bool is_directory = access(text("%s/.", path), F_OK) == 0;
    close(fd);
    if (is_sif || is_directory) return symlink(path, sif) ? text("%m") : NULL;
    if (!is_tar) return text("it is neither a SIF file nor an OCI archive");
    return symlink(path, archive) ? text("%m") : build_as_owner(sif, text("oci-archive:%s", archive));
}

/* As the owner, in the job's slot and directory. Afterwards the image is "image" in the containerDir. */
char *prepare_image(void) {
    if (!field("container")) return NULL;
    char *sif = text("%s/image", field("containerDir"));
    char *failure = mkdir(field("containerDir"), 0700) ? text("%m") : cached >= 0 ? fetch(sif) : take_file(sif);
    return failure ? text("cannot %s the image %s: %s", cached >= 0 ? "fetch" : "use", field("container"), failure) : NULL;
}

/* The names are between newlines. */
static bool is_named(pid_t pid, const char *names) {
    char *path = text("/proc/%d/comm", pid), *name = read_file(path, NULL), *line = text("\n%s", name ?: "?");
    bool found = strstr(names, line);
    free(line);
    free(name);
    free(path);
    return found;
}

#define STARTERS "\nstarter\nstarter-suid\n"
#define FILE_SERVERS "\nsquashfuse_ll\nsquashfuse\nfuse-overlayfs\nfuse2fs\n"

/*
 * Whether a signal to the whole job must spare it. Apptainer's starter would pass the signal on, so the program would get it
 * twice, and the death of a FUSE server would take the program's files away.
 */
bool serves_container(pid_t pid) {
    if (!field("container")) return false;
    if (!is_named(pid, STARTERS)) return is_named(pid, FILE_SERVERS);
    struct pids below = descendants_of(pid);
    bool has_program = false;
    for (size_t i = 0; i < below.count && !has_program; i++) has_program = !is_named(below.at[i], STARTERS FILE_SERVERS);
    free(below.at);
    return has_program;
}

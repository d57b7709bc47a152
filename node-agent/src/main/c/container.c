#include "container.h"

#include "execute.h"
#include "owner.h"
#include "processes.h"
#include "record.h"
#include "transfer.h"

#include <sys/file.h>
#include <sys/sendfile.h>

/* A cached image has the second mode once it is whole and on disk. */
enum { UNFINISHED = 0600, FINISHED = 0700 };
enum { LONGEST_WAIT_SECONDS = 7200, TAR_MAGIC_AT = 257 };

static int cached = -1;

/* Only the agent's account can add a file to the cache, so nobody can plant one under the name of another user's. */
bool open_cached_image(void) {
    if (!field("cachedImage")) return true;
    cached = open(field("cachedImage"), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, UNFINISHED);
    return cached >= 0 && give_to_owner(cached);
}

/* With the job's own variables, which may hold a proxy or the registry's password. */
static char *build(const char *sif, const char *source) {
    take_environment();
    setenv("PATH", field("apptainerPath"), true);
    setenv("APPTAINER_TMPDIR", field("containerDir"), true);
    /* A Go program ignores the alarm that bounds the others. */
    const char *command[] = {"timeout", "-sKILL", "1h", field("apptainer"), "--silent", "build", "--disable-cache", sif, source, NULL};
    char *failure = run_program(command, STDIN_FILENO, STDOUT_FILENO);
    if (failure) sscanf(failure, "FATAL: %m[^\n]", &failure);
    return failure;
}

static void wake(int number) {
    (void)number;
}

static bool copy_to_cache(const char *sif) {
    int built = open(sif, O_RDONLY | O_CLOEXEC);
    if (built < 0 || ftruncate(cached, 0)) return false;
    ssize_t sent;
    while ((sent = sendfile(cached, built, NULL, 1 << 30)) > 0) {}
    close(built);
    return sent == 0 && fdatasync(cached) == 0 && fchmod(cached, FINISHED) == 0 && unlink(sif) == 0;
}

/* The first job fetches, and the others wait for its lock. If it fails or is cancelled, the next one tries. */
static char *fetch(const char *sif) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = wake}, NULL);
    alarm(LONGEST_WAIT_SECONDS);
    bool locked = flock(cached, LOCK_EX) == 0;
    alarm(0);
    struct stat file;
    if (!locked || fstat(cached, &file)) return text("%s", errno == EINTR ? "other jobs were fetching it for two hours" : strerror(errno));
    if ((file.st_mode & ALLPERMS) != FINISHED) {
        char *failure = build(sif, field("container"));
        if (failure) return failure;
        if (!copy_to_cache(sif)) return text("cannot keep it on its host: %m");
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
    return symlink(path, archive) ? text("%m") : build(sif, text("oci-archive:%s", archive));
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

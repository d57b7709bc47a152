/*
 * A job's output goes through a pipe, so that it cannot fill the agent's disk. The middle of a long log becomes a hole in
 * its file, which leaves every other byte at its offset.
 */
#include "log.h"

#include "clock.h"
#include "owner.h"
#include "record.h"

#include <sys/statvfs.h>

enum { STEP = 256 << 10, LEAST_KEPT = 2 * STEP, MOST_KEPT = 64 << 20, MOST_RESERVE = 1 << 30 };

static int file = -1, ends[2] = {-1, -1};
static off_t size;

char *open_log(void) {
    file = open(field("log"), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    /* The file is charged to its owner. Without the pipe, the job could not open /dev/stdout. */
    bool ready = file >= 0 && give_to_owner(file) && !pipe2(ends, O_CLOEXEC) && give_to_owner(ends[1]);
    return ready && !fcntl(ends[0], F_SETFL, O_NONBLOCK) ? NULL : text("cannot write output to %s: %m", field("log"));
}

int log_input(void) {
    return ends[1];
}

void close_log_input(void) {
    close(ends[1]);
    ends[1] = -1;
}

int log_source(void) {
    return ends[0];
}

static bool disk_is_low(void) {
    struct statvfs disk;
    return !fstatvfs(file, &disk) && (long long)(disk.f_bavail * disk.f_frsize) < least(disk.f_blocks * disk.f_frsize / 10, MOST_RESERVE);
}

/* A log stops growing at its limit, or when the disk runs low. An eighth of what it keeps is its start. */
static void drop_middle(void) {
    static off_t kept = LEAST_KEPT, start;
    off_t whole = size - size % STEP; /* Part of a block would be zeroed, and not dropped. */
    if (!start && whole > kept && !disk_is_low()) kept = least(whole, MOST_KEPT);
    if (whole <= kept) return;
    if (!start) start = STEP * (1 + (kept - 1) / 8 / STEP);
    /* Where holes cannot be punched, the end is given up and begins again. */
    if (fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start, whole - kept) && errno == EOPNOTSUPP) {
        if (whole % kept == 0 && ftruncate(file, start)) return;
    }
}

/* False if there was nothing to read. */
bool copy_log(void) {
    static char bytes[64 << 10];
    static bool failed;
    ssize_t got = read(ends[0], bytes, sizeof bytes);
    if (got == 0) {
        close(ends[0]);
        ends[0] = -1;
    }
    if (got <= 0) return false;
    if ((lseek(file, size, SEEK_SET) < 0 || !write_all(file, bytes, got)) && !failed) {
        failed = true;
        note("failure=some of its output could not be kept: %m");
    }
    size += got;
    if (size / STEP != (size - got) / STEP) drop_middle();
    return true;
}

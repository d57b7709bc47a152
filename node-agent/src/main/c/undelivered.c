/* Moves the directory of a job with undelivered outputs to where no reboot or cleaner of /tmp removes it. */
#include "undelivered.h"

#include "clean.h"
#include "tree.h"
#include "record.h"
#include "transfer.h"

#include <fts.h>
#include <libgen.h>
#include <sys/statvfs.h>

static unsigned long long bytes_in(const char *directory) {
    unsigned long long bytes = 0;
    FTS *tree = fts_open((char *[]){(char *)directory, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_D) bytes += 512ULL * entry->fts_statp->st_blocks;
    }
    if (tree) fts_close(tree);
    return bytes;
}

/* A copy leaves a tenth of the disk free, since the agent may need that disk for every other job. */
static void move(void) {
    const char *from = field("tmpDir"), *to = field("undelivered");
    if (rename(from, to) == 0 || (errno == ENOENT && access(to, F_OK) == 0)) return;
    struct statvfs disk;
    if (errno != EXDEV || statvfs(dirname(text("%s", to)), &disk)) die("%m");
    if (disk.f_bavail < bytes_in(from) / disk.f_frsize + disk.f_blocks / 10) die("no room");
    char *failure = run_program((const char *[]){"cp", "-RPT", "--preserve=mode,timestamps,links", "--", from, to, NULL},
                                STDIN_FILENO, STDOUT_FILENO);
    if (!failure && syncfs(open(to, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) == 0) return;
    remove_tree(to);
    die("cannot copy it");
}

/* The last keptIn of the record says where it is. Returns false if that is still the TMPDIR, which must then stay. */
bool move_undelivered(void) {
    if (next_field("keptIn", field("keptIn"))) return true;
    bool cut_short;
    if (!field("undelivered") || work_as_owner(move, &cut_short)) return false;
    note("keptIn=%s", field("undelivered"));
    return record_sync_patiently();
}

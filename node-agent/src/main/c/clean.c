#include "clean.h"

#include "events.h"
#include "owner.h"
#include "record.h"
#include "sessions.h"
#include "tree.h"

#include <sys/wait.h>

static bool removed_at_once(const char *directory) {
    return rmdir(directory) == 0 || errno == ENOENT;
}

/* Their names are random, so an owner who swaps the TMPDIR for a link leads this to no other file. */
void remove_own_files(void) {
    EACH_FIELD(script, "scriptFile") unlink(script);
    EACH_FIELD(nodes, "nodeFile") unlink(nodes);
    EACH_FIELD(hosts, "stepFile") unlink(hosts);
    EACH_FIELD(file, "file") unlink(strndup(file, strcspn(file, "\n")));
}

void clean_up(bool keep_tmp_dir) {
    EACH_FIELD(cgroup, "cgroup2") if (!removed_at_once(cgroup)) remove_tree(cgroup);
    EACH_FIELD(cgroup, "cgroup1") if (!removed_at_once(cgroup)) remove_tree(cgroup);
    EACH_FIELD(unfinished, "fetchDir") remove_tree(unfinished);
    remove_own_files();
    remove_sessions();
    if (keep_tmp_dir || removed_at_once(field("tmpDir"))) return;

    /* The owner controls what is in there, so it is removed with no more than the owner's rights. */
    pid_t cleaner = fork();
    if (cleaner == 0) {
        close(CONTROL_FD);
        if (chdir("/") == 0 && !find_owner() && !become_owner()) remove_tree(field("tmpDir"));
        _exit(0);
    }
    if (cleaner > 0) waitpid(cleaner, NULL, 0);
}

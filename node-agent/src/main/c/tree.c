#include "tree.h"

#include <fts.h>

/* Follows no link and leaves no file system. It unlocks directories, which build tools like to make read-only. */
void remove_tree(const char *path) {
    char *roots[] = {(char *)path, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_XDEV, NULL);
    if (!tree) return;
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_info != FTS_D) {
            remove(entry->fts_accpath);
        } else if ((entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU) {
            chmod(entry->fts_accpath, S_IRWXU);
        }
    }
    fts_close(tree);
}

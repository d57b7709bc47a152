#include "missing.h"

#include <dirent.h>
#include <libgen.h>
#include <mntent.h>

static bool is_mounted(const char *directory) {
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts) return true;
    struct mntent *mount;
    while ((mount = getmntent(mounts)) && strcmp(mount->mnt_dir, directory)) {}
    endmntent(mounts);
    return mount;
}

static bool needs_absent_mount(const char *path) {
    FILE *table = setmntent("/etc/fstab", "re");
    bool absent = false;
    struct mntent entry;
    for (char line[4 * PATH_MAX]; table && !absent && getmntent_r(table, &entry, line, sizeof line);) {
        if (*entry.mnt_dir != '/' || hasmntopt(&entry, "noauto")) continue;
        size_t length = strlen(entry.mnt_dir);
        if (entry.mnt_dir[length - 1] == '/') length--;
        if (length == 0 || strncmp(path, entry.mnt_dir, length) || (path[length] && path[length] != '/')) continue;
        char *point = realpath(entry.mnt_dir, NULL);
        absent = !point || !is_mounted(point);
    }
    if (table) endmntent(table);
    return absent;
}

/* As a mount point is. */
static bool is_empty(const char *directory) {
    DIR *entries = opendir(directory);
    if (!entries) return false;
    struct dirent *entry;
    while ((entry = readdir(entries)) && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))) {}
    closedir(entries);
    return !entry;
}

/* What its owner could have made is the owner's to provide. Root could make anything, so it is judged as others are. */
static bool is_sites_to_provide(const char *path) {
    char *nearest = text("%s", path);
    struct stat found;
    while (stat(nearest = dirname(nearest), &found)) {
        if (strlen(nearest) == 1) return false;
    }
    return is_empty(nearest) || (getuid() == 0 ? !(found.st_mode & S_IWOTH) : access(nearest, W_OK) != 0);
}

const char *fault_of_path(const char *path) {
    int error = errno;
    if (*path != '/') path = text("%s/%s", get_current_dir_name() ?: "", path);
    const char *fault = "";
    if (error == ESTALE || error == EIO || error == ENOTCONN || error == EHOSTDOWN || error == ETIMEDOUT || error == ENODEV) {
        fault = LACKS "a file system that they use does not work here";
    } else if (needs_absent_mount(path)) {
        fault = LACKS "a file system that they use is in /etc/fstab, and is not mounted";
    } else if (error == ENOENT && is_sites_to_provide(path)) {
        fault = MAY_LACK "it lacks a path that other hosts have, as when a mount is missing";
    }
    errno = error;
    return fault;
}

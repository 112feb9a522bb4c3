/* These open the settings' paths, without following a link that an enclave could have left. */
#ifndef PROXY_PATHS_H
#define PROXY_PATHS_H

#include <sys/stat.h>

#include "account.h"
#include "settings.h"

#define MAX_SYMLINKS 40

struct grant {
    int file; /* opened with O_PATH */
    struct stat status;
    bool is_writable;
};

struct grants {
    /* The extra entry is for the private /tmp. */
    struct grant list[MAX_PATHS + 1];
    size_t count;
    /* The enclave's user is root, so the links that it makes would pass for trusted ones. */
    bool has_own_links;
};

void grants_add(struct grants *grants, int file, bool is_writable);

/*
 * Opens every path and enters the working directory. It needs root. A writable path that is missing
 * is created, as a directory that the user owns.
 */
void paths_grant(struct grants *grants, const struct settings *settings, struct account account);

/* Opens the directory that holds this path. A missing one is created, and the user owns it. */
int paths_open_folder_of(const struct grants *grants, const char *path, struct account account);

/* Opens a path with O_PATH. Unlike the rest, it doesn't exit, but returns a negated errno. */
int paths_find(const struct grants *grants, const char *path);

/* Opens the streams with the caller's rights, and creates the directories of the outputs. */
void paths_open_streams(const struct grants *grants, const struct settings *settings);

#endif

/*
 * Whether a path is sealed follows from its text alone. Linux could otherwise lead a program out of
 * its sealed folder, with a link or a false working folder, and so have it write in the clear.
 */
#ifndef SEALED_MOUNTS_H
#define SEALED_MOUNTS_H

#include "store.h"

extern struct store stores[MOST_MOUNTS];
extern unsigned store_count;
/* The labels allow the enclave nothing of Linux's but its sealed folders. */
extern bool is_confined;

/* What a relative path starts from: an entry, a folder above a sealed one, or neither. */
struct base {
    struct store *store;
    uint32_t entry;
    size_t length; /* for a folder above, how much of that store's path is its own; otherwise 0 */
};

struct target {
    /* If it is sealed, `path` is the part within that folder, with no slash at either end. */
    struct store *store;
    /* Otherwise these two are for Linux. */
    int dirfd;
    const char *path;
    struct base above; /* if a sealed folder lies below it */
    bool must_be_folder;
    char whole[PATH_MAX]; /* empty if only Linux knows */
};

void mounts_init(const char *settings);

/* `base` is NULL for the working folder. */
int mounts_resolve(const struct base *base, int dirfd, const char *path, struct target *target);

/* Mounts the target's store, and returns the index of its entry. */
long mounts_find(const struct target *target);
/* The same for the folder that it is in. Gives the last name, which is empty for the top. */
long mounts_find_parent(const struct target *target, const char **name);

/* Empty if only Linux knows it. */
extern char working_folder[PATH_MAX];

#endif

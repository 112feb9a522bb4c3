/*
 * One sealed folder, while it is in use. Each file beside this one uses only those before it:
 *
 *   blocks.c       seals blocks, and keeps them in Linux's files.
 *   contents.c     reads and changes a file, through a cache of its tree of blocks.
 *   store.c        mounts the folder, keeps its table of entries, and commits.
 *   mounts.c       tells which paths are sealed, without asking Linux.
 *   descriptors.c  has the open files, and the lock around all of these.
 *   *_calls.c      take the place of the C library's system calls.
 *
 * Failures are negated errno values. EBADMSG means that Linux doesn't have what was committed.
 */
#ifndef SEALED_STORE_H
#define SEALED_STORE_H

#include <errno.h>
#include <string.h>

#include "../layer/calls.h"
#include "format.h"

/* The linker sends the program's calls to ours, and leaves the others under these names. */
#define WRAPPED(name) __wrap_rm_sys_##name
#define REAL(name)    __real_rm_sys_##name
#define WRAPS(name)   __typeof__(rm_sys_##name) WRAPPED(name), REAL(name)

#define MOST_MOUNTS 4

struct table_block {
    struct entry entries[ENTRIES_PER_BLOCK];
};

struct store {
    const char *path; /* it has no NUL at its end */
    size_t path_length;
    unsigned number;

    bool is_mounted;
    /* Linux may lack a part of what has changed, so all since the last commit must be dropped. */
    bool has_failed;
    bool is_changed, is_new, needs_folder_sync;
    bool is_stale[TABLE_BLOCKS]; /* each block of the table, in Linux */
    uint32_t entry_count;
    unsigned root_side;
    uint64_t life; /* of its open files */
    uint64_t proxy;
    uint8_t key[SEALING_KEY_SIZE], nonce_key[SEALING_KEY_SIZE];
    uint64_t next_commit; /* 0 until it has an epoch */
    uint64_t commit_time;
    struct root *root;
    struct table_block *table[TABLE_BLOCKS];
};

static inline struct entry *entry_at(const struct store *store, uint32_t index)
{
    return &store->table[index / ENTRIES_PER_BLOCK]->entries[index % ENTRIES_PER_BLOCK];
}

static inline struct entry *entry_to_change(struct store *store, uint32_t index)
{
    store->is_changed = store->is_stale[index / ENTRIES_PER_BLOCK] = true;
    return entry_at(store, index);
}

static inline uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* blocks.c. Linux has a file for each entry with contents, and this one for roots and the table. */
#define INDEX_FILE 0

struct place {
    uint32_t file;
    uint64_t slot; /* of two sides */
};

int blocks_read(struct store *store, struct place place, const struct link *link, void *block);
/* Updates the link. */
int blocks_write(struct store *store, struct place place, struct link *link, const void *block);
/* Fails with ENOENT if there is no index at all. */
int blocks_read_root(struct store *store, unsigned side, struct root *root);
int blocks_write_root(struct store *store, unsigned side);
/* The index appears whole, with that root on its first side, or not at all. */
int blocks_create_index(struct store *store);
int blocks_sync(struct store *store);
/* These only save room, so they report nothing. */
void blocks_trim(struct store *store, uint32_t file, uint64_t slots);
void blocks_close(struct store *store);
bool blocks_can_write(const struct store *store, uint32_t file);
bool blocks_own_descriptor(int fd);

/* contents.c. The first two return how many bytes they have moved. */
long contents_read(struct store *store, uint32_t file, void *to, size_t size, uint64_t offset);
long contents_write(struct store *store, uint32_t file, const void *from, size_t size,
                    uint64_t offset);
/* A commit must follow before the file is written again. Gives how many slots it still needs. */
int contents_shrink(struct store *store, uint32_t file, uint64_t size, uint64_t *slots);
int contents_flush(struct store *store);
/* Of one file, or with INDEX_FILE of all. What has not been flushed is lost. */
void contents_forget(const struct store *store, uint32_t file);

/* store.c */
int store_mount(struct store *store);
void store_unmount(struct store *store);
/* This comes before any change. */
int store_prepare_change(struct store *store);
int store_commit(struct store *store);
/* Replaces whatever Linux has with an empty folder. */
int store_discard(struct store *store);
/* These two return the entry's index. The name has no NUL at its end. */
long store_find(const struct store *store, uint32_t folder, const char *name, size_t length);
long store_add(struct store *store, uint32_t folder, const char *name, uint32_t mode);
int store_resize(struct store *store, uint32_t file, uint64_t size);
/* Of an entry whose deletion has been committed, and that is not open. */
void store_free(struct store *store, uint32_t index);

#endif

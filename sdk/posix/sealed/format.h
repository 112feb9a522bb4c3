/*
 * What a sealed folder holds in Linux. docs/sealed.md describes it, and all is little-endian.
 *
 * Each block is sealed under a new nonce, and its seal lies in the block above it, so the root
 * authenticates everything. Each has two places, its sides, and a change goes to the one that the
 * last commit doesn't use. A commit takes effect when the vault's counter has its root's number.
 */
#ifndef SEALED_FORMAT_H
#define SEALED_FORMAT_H

#include <limits.h>

#include "../mbedtls/sealing.h"

#define SEALED_MAGIC  "ringmaster-seal"
#define SEALED_FORMAT 1

#define BLOCK_BYTES 4096UL

struct link {
    struct seal seal;
    uint32_t side;
    uint64_t commit; /* that wrote it, or 0 for a block of zeroes */
};

#define LINKS_PER_BLOCK (BLOCK_BYTES / sizeof(struct link))
#define MOST_LEVELS     3
#define LARGEST_FILE    (LINKS_PER_BLOCK * LINKS_PER_BLOCK * LINKS_PER_BLOCK * BLOCK_BYTES)

/* It has been deleted, and may still be open. */
#define NO_PARENT UINT32_MAX

/* A file or a folder. The first is the sealed folder itself. */
struct entry {
    uint32_t mode; /* 0 if it is free */
    uint32_t parent;
    uint64_t size;
    uint64_t modified; /* in nanoseconds since 1970 */
    uint64_t levels;   /* of links between `top` and the data */
    struct link top;
    char name[NAME_MAX + 1];
};

#define ENTRIES_PER_BLOCK (BLOCK_BYTES / sizeof(struct entry))
#define TABLE_BLOCKS      100
#define MOST_ENTRIES      (TABLE_BLOCKS * ENTRIES_PER_BLOCK)

struct root {
    uint64_t commit; /* its epoch, and in the lower half its number within that */
    struct link table[TABLE_BLOCKS];
};

struct root_header {
    char magic[sizeof SEALED_MAGIC];
    uint32_t format;
};

struct stored_root {
    struct root_header header;
    struct seal seal;
    struct root encrypted;
};

_Static_assert(LINKS_PER_BLOCK == 102 && ENTRIES_PER_BLOCK == 12 && sizeof(struct entry) == 328 &&
                   sizeof(struct stored_root) == 4056,
               "stored files rely on it");

#endif

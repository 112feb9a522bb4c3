/*
 * A sealed file's descriptor is an eventfd's to the layer below, which so gives out its number,
 * duplicates it, and finds it always ready.
 */
#ifndef SEALED_DESCRIPTORS_H
#define SEALED_DESCRIPTORS_H

#include <fcntl.h>

#include "mounts.h"

struct open_file {
    struct store *store; /* NULL for a confined enclave's standard streams */
    uint64_t life;
    uint32_t entry;
    int flags, lock;
    unsigned descriptors;
    bool has_changed;
    uint64_t position;
};

/*
 * One thread at a time works on sealed folders, and neither a signal's handler nor a cancellation
 * interrupts it. At the end of the block, a store that has failed goes back to its last commit.
 */
struct turn {
    uint64_t signals;
    bool is_held;
};

struct turn turn_begin(void);
/* It may be called early, before a call that may wait for long. */
void turn_end(struct turn *turn);

#define TAKE_TURN        struct turn turn __attribute__((cleanup(turn_end))) = turn_begin()
#define AFTER_TURN(call) (turn_end(&turn), (call))

/* NULL for any other descriptor. Outside a turn, only that may be made of the result. */
struct open_file *sealed_file(int fd);
/* Within a turn: the file, if it is still open and its store has not gone back since. */
int sealed_file_usable(int fd, struct open_file **file);

long descriptors_install(struct open_file file);
/* Remembers that one of Linux's stands for a folder above a sealed one. */
void descriptors_note_folder(int fd, struct base above);
bool descriptors_have_open(const struct store *store, uint32_t entry);
/* Whether another open file has a lock that the one asked for would conflict with. */
bool descriptors_have_lock(const struct open_file *file, int lock);

/* Within a turn. A path that is for Linux is refused if the enclave is confined. */
int resolve(int dirfd, const char *path, struct target *target);
/* As that, but it lets a folder above a sealed one pass. */
int resolve_or_above(int dirfd, const char *path, struct target *target);
struct base descriptors_base(int fd);

#endif

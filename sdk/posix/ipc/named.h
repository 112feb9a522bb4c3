/*
 * Message queues, semaphores and shared memory objects have names, which only this enclave knows.
 * Linux could otherwise read or change them, and stall whoever waits for one.
 */
#ifndef POSIX_NAMED_H
#define POSIX_NAMED_H

#include <limits.h>

#include "../layer/io/local.h"

/* Each object starts with this, in pages of its own. */
struct named {
    struct named *next;
    struct name_space *space;
    size_t size;
    /* Its name holds one, as does each open file, mapping or waiting call. */
    size_t references;
    unsigned mode;
    /* This is empty once it has been unlinked. */
    char name[NAME_MAX + 1];
};

struct name_space {
    struct named *first;
    /* If this is set, it frees whatever else an object holds. */
    void (*destroy)(struct named *object);
};

/*
 * Finds the object, as `open` would with these flags. Returns 0 and a new reference to it, or 0 and
 * NULL if the caller is to create it.
 */
int named_open(struct name_space *space, const char *name, int flags, struct named **object);

/* Returns a zeroed object with a reference for the caller, or NULL if the heap is full. */
struct named *named_create(struct name_space *space, const char *name, unsigned mode, size_t size);

int named_unlink(struct name_space *space, const char *name);
void named_put(struct named *object);

/* Gives the caller's reference to a new descriptor, which must be available. */
int named_install(struct named *object, enum kind kind, const struct local_operations *operations,
                  int flags);
struct named *named_of(const struct file *file);

/* Fills in the mode and the count of links. */
void named_describe(struct file *file, struct statx *status);

/* shm_open and sem_open take names by musl's rules. Returns the name without its first slashes. */
int named_check_path(const char **name);

/* Turns a negated errno into the C library's way of failing. */
static inline int with_errno(int status)
{
    if (status < 0)
        errno = -status;
    return status < 0 ? -1 : status;
}

#endif

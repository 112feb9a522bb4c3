/* The guard's BPF programs. They are the same for every system, and look up all else in a set. */
#ifndef SERVICE_GUARD_HOOKS_H
#define SERVICE_GUARD_HOOKS_H

#include <stdint.h>

/* No user has these IDs. */
#define IS_LABELLED UINT32_MAX
#define IS_FIXED    (UINT32_MAX - 1)

/*
 * A member of the set says one of these:
 *   inode, device, IS_LABELLED   That file or folder is guarded, with all below it,
 *   inode, device, USER          but not from this user.
 *   inode, device, IS_FIXED      Nobody may move or remove it.
 *   0,     device, IS_LABELLED   That file system has something guarded.
 *   0,     0,      USER          No other user may trace this one's processes.
 */
struct fact {
    uint64_t inode;
    uint32_t device; /* as the kernel numbers it */
    uint32_t user;
};

/* Returns an empty set, with room for so many. */
int guard_set_make(unsigned room);
void guard_set_add(int set, struct fact fact);
void guard_set_freeze(int set);

/* They stay attached while `folder`, which is in a BPF file system, holds their pins. */
void guard_hooks_attach(int set, const char *folder);

#endif

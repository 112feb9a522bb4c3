/*
 * Arenas: stacks of shared memory, for the buffers of <ringmaster/io.h>. All their records are
 * private. Linux can read and change their contents at any moment, so copy before you check.
 *
 * Bytes that an entry names are not used again until Linux has answered it, whatever is called.
 */
#ifndef RINGMASTER_ARENA_H
#define RINGMASTER_ARENA_H

#include <ringmaster.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RM_MAX_ARENAS      32
#define RM_ARENA_ALIGNMENT 16

/*
 * Returns a handle to `size` bytes, not zeroed, which cost the next power of two. Or it fails:
 * RM_EAGAIN until Linux has shared enough; RM_EDQUOT if `shared_memory` has no room as things are;
 * RM_EMFILE if all arenas are in use; RM_ENODEV without `shared_memory`; RM_EINVAL for 0.
 */
int rm_arena_open(size_t size);

/* Takes `size` bytes, rounded up to the alignment. NULL if they don't fit, or for a bad handle. */
void *rm_arena_push(int handle, size_t size);

/*
 * Frees the last `size` bytes, rounded up in the same way. It fails with RM_EBUSY while an entry
 * refers to any of them; RM_EINVAL for more than was pushed; RM_EBADF for a bad handle.
 */
int rm_arena_pop(int handle, size_t size);

/* The handle is invalid from now on. The memory is freed once no entry refers to it. */
int rm_arena_close(int handle);

#ifdef __cplusplus
}
#endif

#endif

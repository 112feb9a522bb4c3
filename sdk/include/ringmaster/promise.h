/*
 * Promises: results that will come, which can be chained and given a time limit.
 *
 * A promise is a handle, or a negated RM_E... value, which acts as a promise that has failed. So
 * only the end of a chain needs checking. RM_ENOBUFS says that all promises are in use, and
 * RM_EBADF that a handle has been used up: by rm_then or rm_always, by being returned from a step,
 * by being dropped, or by giving its result.
 */
#ifndef RINGMASTER_PROMISE_H
#define RINGMASTER_PROMISE_H

#include <ringmaster/io.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RM_MAX_PROMISES 32

typedef int rm_promise;

rm_promise rm_promise_value(int result);

/*
 * Submits this entry alone. Its result comes here, and not to rm_peek. RM_EINVAL if it is linked
 * or multishot, and RM_ENOBUFS for NULL. The entry is used up either way.
 */
rm_promise rm_promise_entry(struct rm_entry *entry);

/* Acts as rm_arena_open, but waits while there is no room. */
rm_promise rm_promise_arena(size_t size);

/*
 * These take private memory, to be kept until the result comes, and copy it through shared memory.
 * They wait for that and for an entry. Each also waits for earlier ones of its kind on that file.
 *
 * A read may be short. A write goes on until all is written or Linux fails it, in pieces if it
 * must. Neither splits 2KiB or less, so they suit datagrams of that size.
 */
rm_promise rm_promise_read(int fd, void *to, size_t size, uint64_t offset);
rm_promise rm_promise_write(int fd, const void *from, size_t size, uint64_t offset);

/* Runs inside rm_promise_poll. Return a promise: for a plain result, rm_promise_value. */
typedef rm_promise (*rm_step)(int result, void *context);

/* Runs `step` on the result, and promises what that does. rm_then passes an error on instead. */
rm_promise rm_then(rm_promise first, rm_step step, void *context);
rm_promise rm_always(rm_promise first, rm_step step, void *context);

/*
 * Returns the same promise, which now fails with RM_ETIMEDOUT if a poll finds it unfinished this
 * long from now. What it was waiting for is dropped.
 */
rm_promise rm_timeout(rm_promise promise, uint64_t nanoseconds);

/*
 * Moves every promise on, by a bounded amount. Returns true, with the result, if this one has it.
 */
bool rm_promise_poll(rm_promise promise, int *result);

/*
 * Gives up on a promise. Its steps won't run, and your private memory won't be touched again. Linux
 * is asked to cancel, but may still carry out what it has. A file or arena that results is closed.
 */
void rm_promise_drop(rm_promise promise);

#ifdef __cplusplus
}
#endif

#endif

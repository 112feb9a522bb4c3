/* Allocating a request may have to reclaim shared memory, or wait for some. */
#ifndef POSIX_ALLOC_H
#define POSIX_ALLOC_H

#include "../core/request.h"

/* The block has `preferred` bytes if the quota allows, and never fewer than `minimum`. */
int request_await(size_t minimum, size_t preferred, struct file *file, struct request **request);

/* The same, in one call if there is no need to wait. */
static inline int request_alloc(size_t minimum, size_t preferred, struct file *file,
                                struct request **request)
{
    return request_try_alloc(preferred, file, request) == 0
               ? 0
               : request_await(minimum, preferred, file, request);
}

#endif

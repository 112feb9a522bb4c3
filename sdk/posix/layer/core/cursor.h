/* A cursor is a position in the program's array of iovecs. */
#ifndef POSIX_CURSOR_H
#define POSIX_CURSOR_H

#include <limits.h>
#include <string.h>

#include "common.h"

/* As on Linux, one call transfers at most this much. */
#define MAX_TRANSFER 0x7ffff000UL

/* This offset stands for the file's current position. */
#define AT_POSITION UINT64_MAX

struct cursor {
    const struct iovec *part;
    size_t used;
    size_t done, left;
};

static inline int cursor_start(struct cursor *cursor, const struct iovec *parts, long count)
{
    *cursor = (struct cursor){.part = parts};
    if (count < 0 || count > IOV_MAX)
        return -EINVAL;
    for (long i = 0; i < count; i++)
        cursor->left += smaller(parts[i].iov_len, MAX_TRANSFER - cursor->left);
    return 0;
}

/* Returns the contiguous bytes at the cursor. Call it only while some are left. */
static inline struct iovec cursor_segment(struct cursor *cursor)
{
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): `left` bounds the parts
    for (; cursor->used == cursor->part->iov_len; cursor->used = 0)
        cursor->part++;
    return (struct iovec){(char *)cursor->part->iov_base + cursor->used,
                          smaller(cursor->part->iov_len - cursor->used, cursor->left)};
}

static inline void cursor_advance(struct cursor *cursor, size_t size)
{
    cursor->used += size;
    cursor->done += size;
    cursor->left -= size;
}

enum direction {
    TO_PROGRAM,
    FROM_PROGRAM,
};

/* Copies up to `size` bytes, and returns how many. */
static inline uint32_t cursor_copy(struct cursor *cursor, enum direction direction, uint8_t *block,
                                   size_t size)
{
    size_t copied = 0;

    while (copied < size && cursor->left) {
        struct iovec segment = cursor_segment(cursor);
        size_t step = smaller(segment.iov_len, size - copied);

        if (direction == TO_PROGRAM)
            memcpy(segment.iov_base, block + copied, step);
        else
            memcpy(block + copied, segment.iov_base, step);
        cursor_advance(cursor, step);
        copied += step;
    }
    return (uint32_t)copied;
}

/* A call that has transferred anything reports that, and not its failure. */
static inline long cursor_result(const struct cursor *cursor, long status)
{
    return cursor->done || status >= 0 ? (long)cursor->done : status;
}

#endif

/* These wait until the first read in a file's queue has completed, and start one if necessary. */
#ifndef POSIX_READ_WAIT_H
#define POSIX_READ_WAIT_H

#include "../core/read_queue.h"

typedef bool file_test(const struct file *file);

/* Gives up, and returns 1, once the test fails. With NULL it never does. */
int await_read_while(struct file *file, size_t size, uint64_t offset, file_test *is_worthwhile);

static inline int await_read_at(struct file *file, size_t size, uint64_t offset)
{
    return await_read_while(file, size, offset, NULL);
}

/* Waits at the file's position, for data or for a connection. */
int await_readable(struct file *file);

/* Waits until a read of this file can miss nothing that the program has written. */
int await_earlier_writes(const struct file *reader);

#endif

#ifndef POSIX_STREAMS_H
#define POSIX_STREAMS_H

#include <stddef.h>

/* From now on, a task never waits to print. */
void streams_lend_to_tasks(void);

/* Drops what the queue has no room for, since an error would close a C++ stream and panic Rust. */
void rm_print_for_task(const void *text, size_t length);

#endif

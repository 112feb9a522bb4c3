/*
 * As on Linux, threads take turns to read, write and seek a regular file, and to write to a UART.
 * Each such call is then whole, and has the file's position and its readahead to itself.
 */
#ifndef POSIX_TURN_H
#define POSIX_TURN_H

#include "../call/frame.h"

typedef long file_operation(struct file *file, void *context);

/* Runs the operation, once it is the caller's turn if the file needs that. */
long in_turn_among_threads(struct file *file, int access, file_operation *operation, void *context);

static ALWAYS_INLINE long in_turn(struct file *file, int access, file_operation *operation,
                                  void *context)
{
    return has_threads() ? in_turn_among_threads(file, access, operation, context)
                         : operation(file, context);
}

#endif

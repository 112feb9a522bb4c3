/* musl/syscall_arch.h puts these two around each system call that is a cancellation point. */
#ifndef POSIX_CANCEL_H
#define POSIX_CANCEL_H

void rm_begin_cancellation_point(void);
long rm_end_cancellation_point(long result);

#endif

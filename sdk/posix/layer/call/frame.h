/* A frame records what the system call in progress holds, and how long it may wait. */
#ifndef POSIX_FRAME_H
#define POSIX_FRAME_H

#include "../core/request.h"
#include "exclusion.h"

struct syscall_frame {
    /* A signal handler makes its calls inside the one that it has interrupted. */
    struct syscall_frame *outer;
    /* These two are released when the call ends. */
    struct file *file;
    struct request *request;
    /* With 0, the program's timeout applies. */
    uint64_t timeout;
    uint64_t deadline, idle_since;
    /* If this is not 0, what the call waits for comes true then. Each wait_step clears it. */
    uint64_t wake_time;
    unsigned polls;
    bool is_nonblocking;
    /* Any handler ends the call, whatever SA_RESTART says. */
    bool never_restarts;
    bool has_slept;
};

#define current_syscall (this_thread->syscall)

void syscall_enter(struct syscall_frame *frame);
void syscall_exit(struct syscall_frame *frame);

#define AT_SCOPE_END(function) __attribute__((cleanup(function)))

/* Pushes `frame`, which is popped on every way out of the enclosing block. */
#define ENTER_SYSCALL                                                                              \
    struct syscall_frame frame AT_SCOPE_END(syscall_exit) = {0};                                   \
    syscall_enter(&frame)

/* Ends the system calls that a longjmp to this stack pointer leaves. */
void syscall_unwind(const void *stack);

/* This counts completions, and calls on files. Another thread may have been waiting for either. */
extern unsigned io_progress;

static inline void note_io_progress(void)
{
    io_progress++;
    if (scheduler)
        threads_wake_pollers();
}

/* Starts a read or write: O_NONBLOCK and the socket's timeout now hold for the call. */
static inline void set_blocking_mode(const struct file *file, bool is_nonblocking, uint64_t timeout)
{
    current_syscall->is_nonblocking = is_nonblocking || file->flags & O_NONBLOCK;
    current_syscall->timeout = timeout;
}

#endif

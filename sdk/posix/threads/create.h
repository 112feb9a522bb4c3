#ifndef POSIX_CREATE_H
#define POSIX_CREATE_H

#include "../layer/core/thread.h"

/* It lies at the top of the thread's own stack. */
struct new_thread {
    _Alignas(16) struct thread thread;
    int (*function)(void *);
    void *argument;
    void *thread_pointer;
};

#endif

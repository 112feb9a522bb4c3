#ifndef RM_TASK_JOBS_H
#define RM_TASK_JOBS_H

#include "kernel.h"

/* The whole life of a task: one call in each period. */
static inline _Noreturn void rm_run_jobs(void (*job)(void *), void *argument)
{
    for (;;) {
        job(argument);
        rm_syscall(RM_SYS_YIELD, (uint64_t[RM_SYSCALL_REGISTERS]){0});
    }
}

#endif

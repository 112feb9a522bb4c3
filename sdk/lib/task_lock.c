#include "task_lock.h"

#include <stdatomic.h>

#include "kernel.h"

/* The lock is 0 while it is free. Otherwise it is its holder plus this, and perhaps WANTED. */
#define HELD   2
#define WANTED 0x100

static atomic_int lock;

uint64_t rm_lend_time(int thread, uint64_t round)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {(uint64_t)thread, round};

    return (uint64_t)rm_syscall(RM_SYS_TASK_LEND, x);
}

void rm_recall_time(void)
{
    rm_syscall(RM_SYS_TASKS_RECALL, (uint64_t[RM_SYSCALL_REGISTERS]){0});
}

void rm_task_lock_take(int thread)
{
    uint64_t round = UINT64_MAX;

    for (int seen = 0; !atomic_compare_exchange_strong(&lock, &seen, thread + HELD); seen = 0)
        if (atomic_compare_exchange_strong(&lock, &seen, seen | WANTED))
            round = rm_lend_time((seen & ~WANTED) - HELD, round);
}

void rm_task_lock_release(void)
{
    if (atomic_exchange(&lock, 0) & WANTED)
        rm_recall_time();
}

#include <ringmaster/tasks.h>

#include "kernel.h"
#include "names.h"

int rm_tasks_start(void)
{
    return (int)rm_syscall(RM_SYS_TASKS_START, (uint64_t[RM_SYSCALL_REGISTERS]){0});
}

int rm_lock_open(const char *name)
{
    return rm_look_up(RM_NAME_LOCK, name);
}

int rm_lock(int lock)
{
    return (int)rm_syscall(RM_SYS_LOCK, (uint64_t[RM_SYSCALL_REGISTERS]){(uint64_t)lock});
}

int rm_unlock(int lock)
{
    return (int)rm_syscall(RM_SYS_UNLOCK, (uint64_t[RM_SYSCALL_REGISTERS]){(uint64_t)lock});
}

#include <ringmaster.h>
#include <string.h>

#include "kernel.h"

int rm_spawn(const char *name)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {0};
    size_t length = strlen(name);

    if (length > sizeof x)
        return -RM_ENOENT;
    memcpy(x, name, length); // NOLINT(bugprone-not-null-terminated-result): it may fill them all
    return (int)rm_syscall(RM_SYS_SPAWN, x);
}

int rm_signal_child(int child, int signal)
{
    return (int)rm_syscall(RM_SYS_SIGNAL_CHILD,
                           (uint64_t[RM_SYSCALL_REGISTERS]){(uint64_t)child, (uint64_t)signal});
}

int rm_reap(int child, struct rm_ending *ending)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {(uint64_t)child};
    int status = (int)rm_syscall(RM_SYS_REAP, x);

    if (status == 0)
        *ending = (struct rm_ending){.signal = (int)x[1], .status = (int)x[2]};
    return status;
}

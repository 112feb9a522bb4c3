#include <ringmaster/bus.h>

#include "kernel.h"
#include "names.h"
#include "ticks.h"

int rm_bus_open(const char *name)
{
    return rm_look_up(RM_NAME_TRANSFER, name);
}

int rm_bus_submit(int transfer, uint32_t select, uint32_t data)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {(uint64_t)transfer, select, data};

    return (int)rm_syscall(RM_SYS_BUS_SUBMIT, x);
}

int rm_bus_result(int transfer, uint32_t select, struct rm_bus_result *result)
{
    uint64_t x[RM_SYSCALL_REGISTERS] = {(uint64_t)transfer, select};
    int64_t status = rm_syscall(RM_SYS_BUS_RESULT, x);

    if (status >= 0 || status == -RM_ETIMEDOUT)
        *result = (struct rm_bus_result){status < 0 ? 0 : (uint32_t)status, rm_ticks_to_ns(x[1])};
    return status < 0 ? (int)status : 0;
}

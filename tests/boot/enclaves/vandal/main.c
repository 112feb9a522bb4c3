/* Abuses every call that channels, sections, statements and buses add, and never yields. */
#include <ringmaster/atomic.h>
#include <ringmaster/bus.h>
#include <ringmaster/channel.h>

#include "../../../../sdk/lib/kernel.h"
#include "../common.h"

static uint64_t next(void)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return state >> 20;
}

static uint64_t argument(void)
{
    static const uint64_t edges[] = {0, 0, 1, 2, 32, 64, 104UL << 32, 104UL << 32 | 32, UINT64_MAX};

    return next() % 4 ? edges[next() % (sizeof edges / sizeof *edges)] : next();
}

int main(void)
{
    int queue = rm_channel_open("queue");
    int stuck = rm_bus_open("pins/stuck");

    for (;;) {
        uint64_t x[RM_SYSCALL_REGISTERS];
        uint64_t call = RM_SYS_NAME + next() % (RM_SYS_BUS_RESULT - RM_SYS_NAME + 2);

        for (size_t i = 0; i < RM_SYSCALL_REGISTERS; i++)
            x[i] = argument();
        rm_atomic_begin();
        if (call != RM_SYS_ATOMIC_END)
            rm_syscall(call, x);
        rm_channel_send(queue, x, sizeof x);
        rm_bus_submit(stuck, 2, 0);
    }
}

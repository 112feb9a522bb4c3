#include <ringmaster/supervise.h>

#include <ringmaster/abi/monitor.h>

#include "kernel.h"
#include "names.h"
#include "ticks.h"

static int64_t call(enum rm_syscall number, uint64_t first, uint64_t second)
{
    return rm_syscall(number, (uint64_t[RM_SYSCALL_REGISTERS]){first, second});
}

bool rm_linux_is_up(void)
{
    return call(RM_SYS_LINUX_STATUS, 0, 0) & RM_LINUX_IS_UP;
}

uint64_t rm_linux_restarts(void)
{
    return (uint64_t)call(RM_SYS_LINUX_STATUS, 0, 0) >> RM_LINUX_RESTARTS_SHIFT;
}

int rm_peer_open(const char *name)
{
    return rm_look_up(RM_NAME_PEER, name);
}

static uint64_t item_of(int peer, enum rm_status_item item)
{
    return (uint64_t)call(RM_SYS_PEER_STATUS, (uint64_t)peer, item);
}

int rm_peer_get_stats(int peer, struct rm_peer_stats *stats)
{
    int state = (int)item_of(peer, RM_STATUS_STATE);

    if (state < 0)
        return state;
    *stats = (struct rm_peer_stats){
        .state = (enum rm_state)state,
        .cause = (enum rm_cause)item_of(peer, RM_STATUS_CAUSE),
        .exit_status = (int)item_of(peer, RM_STATUS_EXIT_STATUS),
        .restarts = item_of(peer, RM_STATUS_RESTARTS),
        .jobs = item_of(peer, RM_STATUS_JOBS),
        .overruns = item_of(peer, RM_STATUS_OVERRUNS),
        .misses = item_of(peer, RM_STATUS_MISSES),
        .longest_run_ns = rm_ticks_to_ns(item_of(peer, RM_STATUS_LONGEST_RUN)),
        .worst_response_ns = rm_ticks_to_ns(item_of(peer, RM_STATUS_WORST_RESPONSE)),
    };
    return 0;
}

int rm_peer_restart(int peer)
{
    return (int)call(RM_SYS_PEER_RESTART, (uint64_t)peer, 0);
}

int rm_restart_linux(void)
{
    return (int)call(RM_SYS_POWER, RM_POWER_RESTART_LINUX, 0);
}

int rm_reset_machine(void)
{
    return (int)call(RM_SYS_POWER, RM_POWER_RESET, 0);
}

int rm_power_off(void)
{
    return (int)call(RM_SYS_POWER, RM_POWER_OFF, 0);
}

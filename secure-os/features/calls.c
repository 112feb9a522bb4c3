/* Linux wakes an enclave that it has called as a device would, and so at most once a period. */
#include "kernel/kernel.h"

int64_t calls_announce(struct enclave *enclave)
{
    struct core *core = enclave->core;

    /* On that core, Linux is all that this can interrupt. */
    if (!enclave->takes_calls || (READ_SYSREG(mpidr_el1) & MPIDR_AFFINITY) != core->mpidr)
        return enclave->takes_calls ? -RM_EAGAIN : -RM_EPERM;
    enclave->signals.has_call = true;
    if (enclave->task->state == TASK_BLOCKED) {
        sched_wake(enclave->task, cpu_counter());
        core->slice.expiry = earlier(core->slice.expiry, enclave->task->next_release);
        cpu_timer_set(earlier(cpu_timer_expiry(), core->slice.expiry));
    }
    return 0;
}

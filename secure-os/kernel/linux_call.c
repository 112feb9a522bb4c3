/* Everything that Linux can ask of the kernel. Every argument is hostile. */
#include <ringmaster/abi/errors.h>
#include <ringmaster/abi/monitor.h>
#include <ringmaster/abi/smc.h>

#include "kernel/kernel.h"

static int commit(struct enclave *enclave, uint64_t tag, const uint64_t detail[2])
{
    int status = shared_commit(&enclave->shared, tag, detail);

    /* `start: proxy`. A tag commits once, so Linux can't turn this into a stream of interrupts. */
    if (status == 0 && tag == RM_TAG_RINGS && !atomic_load(&enclave->task->woken)) {
        atomic_store(&enclave->task->woken, true);
        system_config.gic.driver->signal_core(&system_config.gic, enclave->core->mpidr,
                                              RM_MONITOR_SGI);
    }
    return status;
}

static int64_t change_pages(const uint64_t call[5])
{
    static atomic_flag busy = ATOMIC_FLAG_INIT;
    int64_t result;

    if (call[1] >= system_config.enclave_count)
        return -RM_ENODEV;
    struct enclave *enclave = &system_config.enclaves[call[1]];

    /* Never wait: calls on one core must not lengthen the blocking on another. */
    if (atomic_flag_test_and_set_explicit(&busy, memory_order_acquire))
        return -RM_EBUSY;
    if (call[0] == RM_SMC_ADD_PAGE)
        result = shared_add_page(system_config.normal_ram, &enclave->shared, call[2]);
    else if (call[0] == RM_SMC_DROP_PAGE)
        result = shared_drop_page(system_config.normal_ram, &enclave->shared);
    else
        result = commit(enclave, call[2], &call[3]);
    atomic_flag_clear_explicit(&busy, memory_order_release);
    return result;
}

int64_t linux_call_handle(const uint64_t call[5])
{
    switch (call[0]) {
    case RM_SMC_VERSION:
        return RM_SMC_ABI_VERSION;
    case RM_SMC_DOORBELL:
        return system_config.doorbell_interrupt;
    case RM_SMC_ADD_PAGE:
    case RM_SMC_DROP_PAGE:
    case RM_SMC_COMMIT:
        return change_pages(call);
    default:
        return -1; /* the calling convention's "unknown function" */
    }
}
